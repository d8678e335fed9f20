// SPDX-License-Identifier: GPL-2.0
/* pbtrace summary */
#include <stdlib.h>
#include <sys/param.h>

#include "common/command.h"
#include "common/message.h"
#include "common/units.h"
#include "read/summary/summary.h"

#define DEFAULT_TOP 10

enum { OPTION_JSON = OPTION_LONG_ONLY };

static const struct command_option options[] = {
	{ "top", 'n', "ROWS", "rows in each table, or 'all' (10; with --json, all)" },
	{ "json", OPTION_JSON, NULL, "print one JSON object" },
	{}
};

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

static void add_gap(struct summary *summary, struct cpu_summary *cpu, const struct event *gap)
{
	/* In other recorders' traces, one count is spread over a stretch that is mostly whole. */
	uint64_t duration = summary->reader->info.counts_gaps ? event_number(gap, GAP_DURATION) : 0;

	cpu->gaps++;
	cpu->lost += event_number(gap, GAP_COUNT);
	cpu->gap_end = MAX(cpu->gap_end, gap->time + duration);
	summary->gap_end = MAX(summary->gap_end, cpu->gap_end);
}

static void add_event(struct summary *summary, const struct event *event)
{
	struct cpu_summary **cpu = &summary->cpus[event->cpu];
	struct event_use *use = &summary->uses[event->type->id];

	if (event->type->role == ROLE_THREAD)
		return;
	if (!*cpu)
		*cpu = pool_alloc(&summary->pool, sizeof(**cpu));
	if (event->type->role == ROLE_GAP)
		return add_gap(summary, *cpu, event);
	(*cpu)->events++;
	use->count++;
	summary->start_time = MIN(summary->start_time, event->time);
	summary->end_time = event->time;
	if (use->handle)
		use->handle(summary, event, use);
}

/* Track events of one kind have a type for each set of arguments, and get one count. */
static void join_namesakes(struct summary *summary)
{
	struct map first_by_name = {};

	for (uint32_t id = 0; id < summary->reader->schema.nr_types; id++) {
		struct event_use *use = &summary->uses[id], *first;
		uint64_t key = text_hash(text_hash(0, text_of(use->type->group)),
					 text_of(use->type->name));

		first = map_get(&first_by_name, key);
		if (first) {
			first->count += use->count;
			use->count = 0;
		} else {
			map_put(&first_by_name, key, use);
		}
	}
	map_clear(&first_by_name, NULL);
}

static struct summary *summarize(struct reader *reader)
{
	struct summary *summary = must(calloc(1, sizeof(*summary)));
	const struct schema *schema = &reader->schema;
	const struct event *event;

	summary->reader = reader;
	summary->start_time = TIME_MAX;
	strcpy(summary->idle.comm, "<idle>");
	summary->uses = pool_alloc(&summary->pool, schema->nr_types * sizeof(*summary->uses));
	for (uint32_t id = 0; id < schema->nr_types; id++) {
		summary->uses[id].type = schema->types[id];
		summary->uses[id].handle = thread_handler(reader, schema->types[id]);
	}
	timings_choose(reader, summary->uses);

	while ((event = reader_next(reader)))
		add_event(summary, event);
	summary->start_time = MIN(summary->start_time, summary->end_time);
	join_namesakes(summary);
	threads_finish(summary);
	timings_finish(summary);
	return summary;
}

static void summary_free(struct summary *summary)
{
	timings_free(summary);
	spool_free(&summary->latency_log);
	pool_free(&summary->pool);
	free(summary->rows);
	free(summary);
}

static size_t parse_top(const char *text)
{
	return strcasecmp(text, "all") ? parse_count("--top", text, 1, INT32_MAX) : SIZE_MAX;
}

static int run(int argc, char **argv)
{
	struct summary *summary;
	struct reader *reader;
	bool json = false;
	size_t top = 0;
	int key;

	while ((key = next_option(argc, argv)) != -1) {
		if (key == 'n')
			top = parse_top(optarg);
		else
			json = true;
	}
	expect_operands(argc, argv, 1);
	reader = reader_open(argv[optind]);
	if (!reader)
		return EXIT_FAILURE;
	reader_scan(reader);
	summary = summarize(reader);
	if (json)
		summary_print_json(summary, top ?: SIZE_MAX);
	else
		summary_print_text(summary, top ?: DEFAULT_TOP);
	summary_free(summary);
	return reader_close(reader);
}

COMMAND(summary, .operands = "FILE",
	.summary = "Show a trace's CPU use, wake-up latencies and slowest operations",
	.options = options, .run = run);
