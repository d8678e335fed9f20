/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBT_FIND_H
#define PBT_FIND_H

#include "events/format/event.h"

/* How an event's records reach us. */
struct pbt_event_ops {
	int (*attach)(struct pbt_event *event);
	void (*detach)(struct pbt_event *event);
	void (*free)(struct pbt_event *event);
};

int pbt_event_init(struct pbt_event *event, const struct pbt_event_ops *ops);
struct pbt_event *pbt_event_get(const char *group, const char *name);
void pbt_event_put(struct pbt_event *event);
int pbt_event_define(struct pbt_event *event, struct pbtrace_instance *instance);

#endif
