// SPDX-License-Identifier: GPL-2.0
/* The orders and totals that both forms of a summary show. */
#include <stdlib.h>

#include "common/message.h"
#include "read/summary/summary.h"

static int descending(uint64_t a, uint64_t b)
{
	return a > b ? -1 : a < b;
}

static int compare_run_times(const void *left, const void *right)
{
	const struct thread_row *a = *(void *const *)left, *b = *(void *const *)right;

	return descending(a->run_time + a->open_time, b->run_time + b->open_time) ?:
	       descending(b->index, a->index);
}

static int compare_latencies(const void *left, const void *right)
{
	const struct thread_row *a = *(void *const *)left, *b = *(void *const *)right;

	return descending(a->latency.worst, b->latency.worst) ?: descending(b->index, a->index);
}

static int compare_counts(const void *left, const void *right)
{
	const struct event_use *a = *(void *const *)left, *b = *(void *const *)right;

	return descending(a->count, b->count) ?: strcmp(a->type->name, b->type->name);
}

static const struct thread_row **sort_threads(const struct summary *summary, bool by_latency)
{
	const struct thread_row **rows = must(calloc(summary->nr_rows + 1, sizeof(*rows)));
	size_t count = 0;

	for (size_t i = 0; i < summary->nr_rows; i++) {
		const struct thread_row *row = summary->rows[i];

		if (row->latency.count || (!by_latency && (row->slices || row->open_time)))
			rows[count++] = row;
	}
	qsort(rows, count, sizeof(*rows), by_latency ? compare_latencies : compare_run_times);
	return rows;
}

const struct thread_row **threads_by_run_time(const struct summary *summary)
{
	return sort_threads(summary, false);
}

const struct thread_row **threads_by_latency(const struct summary *summary)
{
	return sort_threads(summary, true);
}

const struct event_use **events_by_count(const struct summary *summary)
{
	uint32_t nr_types = summary->reader->schema.nr_types, count = 0;
	const struct event_use **uses = must(calloc(nr_types + 1, sizeof(*uses)));

	for (uint32_t id = 0; id < nr_types; id++)
		if (summary->uses[id].count)
			uses[count++] = &summary->uses[id];
	qsort(uses, count, sizeof(*uses), compare_counts);
	return uses;
}

struct cpu_summary summary_of_all_cpus(const struct summary *summary)
{
	struct cpu_summary all = {};

	for (unsigned int number = 0; number <= NO_CPU; number++) {
		const struct cpu_summary *cpu = summary->cpus[number];

		if (!cpu)
			continue;
		all.events += cpu->events;
		all.lost += cpu->lost;
		all.gaps += cpu->gaps;
		all.switches += cpu->switches;
		all.busy_time += cpu->busy_time;
		all.idle_time += cpu->idle_time;
	}
	return all;
}
