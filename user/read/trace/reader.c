// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdlib.h>
#include <sys/utsname.h>

#include "common/message.h"
#include "common/units.h"
#include "read/trace/reader.h"
#include "read/trace/scan.h"

#define PROGRESS_INTERVAL (250 * NSEC_PER_MSEC)

struct reader *reader_open(const char *path)
{
	struct reader *reader = must(calloc(1, sizeof(*reader)));

	if (!input_open(&reader->input, path)) {
		free(reader);
		return NULL;
	}
	reader->info.first_time = TIME_MAX;
	reader->next_progress = monotonic_ns() + PROGRESS_INTERVAL;
	return reader;
}

void reader_scan(struct reader *reader)
{
	struct utsname self;

	scan_trace(reader);
	index_finish(&reader->index);
	reader->info.native = !uname(&self) && !strcmp(self.machine, reader->info.machine);
	merge_start(reader);
}

const struct event *reader_next(struct reader *reader)
{
	struct event *event = &reader->event;

	while (merge_next(reader, event)) {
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
	int status = reader->problem || reader->broken_offset ? EXIT_FAILURE : EXIT_SUCCESS;

	progress_clear();
	if (reader->broken_offset)
		notice("%s is damaged at byte %" PRIu64 "; events there are incomplete or missing",
		       reader->input.name, reader->broken_offset);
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

void reader_progress(struct reader *reader, const char *doing, uint64_t done, uint64_t total)
{
	uint64_t now = monotonic_ns();

	if (now < reader->next_progress || reader->hide_progress)
		return;
	reader->next_progress = now + PROGRESS_INTERVAL;
	if (total >= done && total)
		progress("%s: %" PRIu64 "%%", doing, 100 * done / total);
	else
		progress("%s: %s", doing, show_size(done).text);
}
