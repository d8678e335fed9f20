/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBT_TRACEFS_H
#define PBT_TRACEFS_H

#include "events/format/layout.h"

typedef int (*pbt_event_visitor_t)(const char *group, const char *name, void *data);

/* Under pbt_config_lock. */
char *pbt_tracefs_format(const char *group, const char *name, struct pbt_format *format);
int pbt_tracefs_visit_events(pbt_event_visitor_t visit, void *data);
void pbt_tracefs_exit(void);

#endif
