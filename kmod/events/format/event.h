/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBT_EVENT_H
#define PBT_EVENT_H

#include <linux/list.h>
#include <pbtrace/source.h>

#include "events/format/layout.h"

#define PBT_KEYS_MAX 6

struct pbt_event;

/* An event that is written in a way of its own, if this kernel's fields allow. */
struct pbt_special {
	const char *group, *name;
	const char *keys[PBT_KEYS_MAX];
	bool (*fits)(const struct pbt_event *event);
	int (*prepare)(struct pbtrace_instance *instance);
	void (*amend)(const struct pbt_event *event, void *record);
	/* @filtered says that a filter on its fields keeps some of its kind out of the trace. */
	bool (*write)(struct pbtrace_writer *w, const struct pbt_event *event, const void *record,
		      bool filtered);
};

/* A kind of kernel event that some session uses. Changed under pbt_config_lock. */
struct pbt_event {
	const struct pbt_route __rcu *route;
	struct pbt_format format;
	struct pbt_layout *layout, *extra;
	struct pbt_layout *described;		/* for a sched_switch under a field filter */
	const struct pbt_special *special;
	struct pbt_field keys[PBT_KEYS_MAX];	/* the special's fields */
	const struct pbt_field *subject;	/* the pid of the thread that it wakes */
	bool is_switch, is_syscall, is_mark, is_kprobe;

	const struct pbt_event_ops *ops;
	struct list_head node, subs;
	unsigned int users;
	bool attached;
};

static inline bool pbt_event_is(const struct pbt_event *event, const char *group, const char *name)
{
	return !strcmp(event->format.name, name) && !strcmp(event->format.group, group);
}

#endif
