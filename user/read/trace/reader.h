/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A trace's events in time order, in bounded memory.
 *
 * The file is in no order, and may define a thing after using it, so it is
 * read twice. The scan (scan.h) goes through it once, keeps the definitions
 * and notes where the events lie (index.h). The merge (merge.h) then loads
 * each run of events when its time comes.
 */
#ifndef PBTRACE_READ_READER_H
#define PBTRACE_READ_READER_H

#include "read/trace/info.h"
#include "read/trace/merge.h"
#include "read/trace/schema.h"
#include "read/trace/stacks.h"
#include "read/trace/tasks.h"

struct reader {
	struct trace_info info;
	struct schema schema;
	struct meter meter;

	struct input input;
	struct run_index index;
	struct merge merge;
	struct stacks stacks;
	struct tasks tasks;
	struct event event;

	/* Why, and at which byte, the scan stopped. */
	const char *problem;
	uint64_t problem_offset;
};

/* Quick. Says why, and returns NULL, if @path is no trace. */
struct reader *reader_open(const char *path);

/* Reads the whole input, after which @info and @schema are complete. */
void reader_scan(struct reader *reader);

/* The next event, valid until the next call; NULL at the end. */
const struct event *reader_next(struct reader *reader);

/* Tells of any damage, and returns the command's exit status. */
int reader_close(struct reader *reader);

#endif
