// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdlib.h>
#include <sys/utsname.h>

#include "common/message.h"
#include "read/trace/reader.h"
#include "read/trace/scan.h"

struct reader *reader_open(const char *path)
{
	struct reader *reader = must(calloc(1, sizeof(*reader)));

	if (!input_open(&reader->input, path)) {
		free(reader);
		return NULL;
	}
	reader->info.first_time = TIME_MAX;
	meter_start(&reader->meter);
	return reader;
}

static void scan_input(struct reader *reader)
{
	struct scan *scan = must(calloc(1, sizeof(*scan)));

	scan->input = &reader->input;
	scan->meter = &reader->meter;
	scan->info = &reader->info;
	scan->schema = &reader->schema;
	scan->index = &reader->index;
	scan->tasks = &reader->tasks;
	scan->profiles.stack_spool = &reader->stacks.spool;
	scan_packets(scan);
	reader->problem = scan->problem;
	reader->problem_offset = scan->problem_offset;
	free(scan);
}

void reader_scan(struct reader *reader)
{
	struct utsname self;

	scan_input(reader);
	index_finish(&reader->index);
	reader->info.native = !uname(&self) && !strcmp(self.machine, reader->info.machine);
	merge_start(&reader->merge, &reader->input, &reader->index, &reader->schema,
		    &reader->meter);
}

const struct event *reader_next(struct reader *reader)
{
	struct event *event = &reader->event;

	while (merge_next(&reader->merge, event)) {
		if (event->type->role == ROLE_GAP && reader->info.counts_gaps &&
		    !event_number(event, GAP_COUNT))
			continue;
		if (event->type->role == ROLE_SAMPLE)
			stacks_fill_in(&reader->stacks, event);
		if (tasks_follow(&reader->tasks, event))
			return event;
	}
	progress_clear();
	return NULL;
}

int reader_close(struct reader *reader)
{
	uint64_t broken_offset = reader->merge.broken_offset;
	int status = reader->problem || broken_offset ? EXIT_FAILURE : EXIT_SUCCESS;

	progress_clear();
	if (broken_offset)
		notice("%s is damaged at byte %" PRIu64 "; events there are incomplete or missing",
		       reader->input.name, broken_offset);
	if (reader->problem)
		notice("%s %s at byte %" PRIu64 "; only what comes before was read",
		       reader->input.name, reader->problem, reader->problem_offset);
	merge_free(&reader->merge);
	stacks_free(&reader->stacks);
	tasks_free(&reader->tasks);
	index_free(&reader->index);
	schema_free(&reader->schema);
	input_close(&reader->input);
	free(reader);
	return status;
}
