/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBT_EVENTS_SOURCE_H
#define PBT_EVENTS_SOURCE_H

#include <pbtrace/source.h>

/* Perfetto knows marks by the event that trace_marker makes. */
#define PBT_MARK_GROUP	"ftrace"
#define PBT_MARK_NAME	"print"

/* An instance's context is its struct pbt_pause. */
extern struct pbtrace_source pbt_events_source;

int pbt_events_init(void);
void pbt_events_exit(void);

#endif
