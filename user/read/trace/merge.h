/* SPDX-License-Identifier: GPL-2.0 */
/* The second pass: decodes the runs of the index, and interleaves their events by time. */
#ifndef PBTRACE_READ_MERGE_H
#define PBTRACE_READ_MERGE_H

#include "read/base/meter.h"
#include "read/trace/index.h"
#include "read/trace/input.h"
#include "read/trace/schema.h"

struct merge {
	const struct input *input;
	const struct run_index *index;
	const struct schema *schema;
	struct meter *meter;

	/* A min-heap of the runs in memory and of the batches that hold the rest. */
	struct merge_entry {
		uint64_t time;
		uint64_t order;
		struct cursor *cursor;
	} *heap;
	size_t count;
	size_t capacity;
	bool top_is_taken;

	const struct event_type *switch_type;
	const struct event_type *waking_type;
	size_t memory;
	uint64_t bytes_loaded;
	uint64_t broken_offset;	/* of the first event found broken, or 0 */
};

void merge_start(struct merge *merge, const struct input *input, const struct run_index *index,
		 struct schema *schema, struct meter *meter);

/* @event must be the one that the last call filled. False at the end. */
bool merge_next(struct merge *merge, struct event *event);

void merge_free(struct merge *merge);

#endif
