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

#include "read/trace/index.h"
#include "read/trace/input.h"
#include "read/trace/merge.h"
#include "read/trace/schema.h"
#include "read/trace/stacks.h"
#include "read/trace/tasks.h"

#define INFO_SIZE 128

struct trace_info {
	char hostname[INFO_SIZE];
	char release[INFO_SIZE];
	char version[INFO_SIZE];
	char machine[INFO_SIZE];
	uint64_t boot_time;	/* CLOCK_REALTIME at time 0; 0 if unknown */
	uint64_t first_time;	/* of any event; TIME_MAX if there is none */
	unsigned int nr_cpus;	/* that have events */
	bool counts_gaps;	/* so that a gap without a count repeats one that has it */
	bool native;		/* of this machine's architecture */
};

struct reader {
	struct trace_info info;
	struct schema schema;
	bool hide_progress;

	struct input input;
	struct run_index index;
	struct merge merge;
	struct stacks stacks;
	struct tasks tasks;
	struct event event;
	uint64_t next_progress;

	/* Why, and at which byte, the scan stopped; and the first event found broken since. */
	const char *problem;
	uint64_t problem_offset;
	uint64_t broken_offset;
};

/* Quick. Says why, and returns NULL, if @path is no trace. */
struct reader *reader_open(const char *path);

/* Reads the whole input, after which @info and @schema are complete. */
void reader_scan(struct reader *reader);

/* The next event, valid until the next call; NULL at the end. */
const struct event *reader_next(struct reader *reader);

/* Tells of any damage, and returns the command's exit status. */
int reader_close(struct reader *reader);

/* Shown only once the work has taken a while. @total may be 0 for unknown. */
void reader_progress(struct reader *reader, const char *doing, uint64_t done, uint64_t total);

#endif
