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
