/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBT_THREADS_H
#define PBT_THREADS_H

#include "events/route/route.h"

/* A subscription that every session has. It records the event, unless it observes. */
struct pbt_thread_event {
	const char *group, *name;
	pbt_observe_t observe;
};

/* Ends with an empty entry. */
extern const struct pbt_thread_event pbt_thread_events[];

#endif
