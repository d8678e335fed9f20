/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where a trace's events lie, as runs: stretches of one CPU's events that are
 * in time order. The runs are sorted in batches that live in the spool, so the
 * index takes a few bytes of memory for each gigabyte of trace.
 */
#ifndef PBTRACE_READ_INDEX_H
#define PBTRACE_READ_INDEX_H

#include <stdbool.h>

#include "read/base/spool.h"

/* A run of every writer may be in memory at once, so they are kept short. */
#define RUN_SIZE (16 << 10)

struct run {
	uint64_t time;		/* of its first event */
	uint64_t order;		/* in the file, which settles equal times */
	uint64_t offset;
	uint64_t origin;	/* the byte of the file to blame for damage */
	uint32_t size;
	uint16_t cpu;
	bool compact;		/* a CompactSched, rather than event fields of a bundle */
	bool spooled;		/* @offset is in the spool, not in the file */
};

struct run_batch {
	uint64_t offset;
	uint32_t count;
};

struct run_index {
	struct spool spool;
	struct run_batch *batches;
	size_t nr_batches;
	uint64_t bytes;		/* in all runs */

	struct run *unsorted;
	size_t nr_unsorted;
	uint64_t nr_runs;
	/* One run can grow in the file while another grows in the spool. */
	struct growing_run {
		struct run run;
		uint64_t last_time;
	} growing[2];
};

void index_start_run(struct run_index *index, const struct run *piece);

/* Adds one event or one CompactSched. */
static inline void index_add(struct run_index *index, const struct run *piece)
{
	struct growing_run *growing = &index->growing[piece->spooled];
	struct run *run = &growing->run;

	if (run->size && run->size < RUN_SIZE && run->offset + run->size == piece->offset &&
	    run->cpu == piece->cpu && !run->compact && !piece->compact &&
	    growing->last_time <= piece->time)
		run->size += piece->size;
	else
		index_start_run(index, piece);
	growing->last_time = piece->time;
}

void index_finish(struct run_index *index);

/* Takes the earliest run out of @batch. */
bool index_take(const struct run_index *index, struct run_batch *batch, struct run *run);

void index_free(struct run_index *index);

#endif
