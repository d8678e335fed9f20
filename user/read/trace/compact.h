/* SPDX-License-Identifier: GPL-2.0 */
/* The switches and wakings of a CompactSched, in time order. */
#ifndef PBTRACE_READ_COMPACT_H
#define PBTRACE_READ_COMPACT_H

#include "read/trace/wire.h"

struct compact {
	struct pb_span columns[PF_COMPACT_WAKING_COMM + 1];	/* by field number */
	struct text *comms;
	size_t nr_comms;
	uint64_t switch_time;	/* of the next one; TIME_MAX after the last */
	uint64_t waking_time;
};

/* Enough for compact_time(). */
void compact_open(struct compact *compact, struct pb_span message);

/* Needed for compact_take(). The caller frees @comms. */
void compact_load_comms(struct compact *compact, struct pb_span message);

static inline bool compact_switch_is_next(const struct compact *compact)
{
	return compact->switch_time < compact->waking_time;
}

/* Of the next event; TIME_MAX after the last. */
static inline uint64_t compact_time(const struct compact *compact)
{
	return compact_switch_is_next(compact) ? compact->switch_time : compact->waking_time;
}

/* Sets the fields of @event from the next row. False if the columns disagree. */
bool compact_take(struct compact *compact, struct event *event);

#endif
