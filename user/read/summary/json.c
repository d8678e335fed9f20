// SPDX-License-Identifier: GPL-2.0
/* A summary as one JSON object. Times are in nanoseconds. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/message.h"
#include "read/base/spell.h"
#include "read/summary/summary.h"

static bool needs_comma;

/* @key is NULL for an element of an array. */
static void start_value(const char *key)
{
	if (needs_comma)
		putchar(',');
	if (key)
		printf("\"%s\":", key);
	needs_comma = true;
}

static void enter(const char *key, char bracket)
{
	start_value(key);
	putchar(bracket);
	needs_comma = false;
}

static void leave(char bracket)
{
	putchar(bracket);
	needs_comma = true;
}

static void number(const char *key, uint64_t value)
{
	start_value(key);
	printf("%" PRIu64, value);
}

static void null(const char *key)
{
	start_value(key);
	fputs("null", stdout);
}

static void number_if(bool known, const char *key, uint64_t value)
{
	if (known)
		number(key, value);
	else
		null(key);
}

static void string(const char *key, const char *value)
{
	char text[SPELLED_TEXT_MAX(POOL_NAME_MAX)];

	start_value(key);
	fwrite(text, 1, spell_json(text, text_of(value)) - text, stdout);
}

static void thread_identity(const struct thread_row *row)
{
	number_if(row->tid >= 0, "tid", row->tid);
	number_if(row->tgid > 0, "pid", row->tgid);
	string("comm", row->comm);
}

static void thread_reference(const char *key, const struct thread_row *row)
{
	if (!row)
		return null(key);
	enter(key, '{');
	thread_identity(row);
	leave('}');
}

static void durations(const struct durations *durations)
{
	number("count", durations->count);
	number("total_ns", durations->total);
	number("mean_ns", durations_mean(durations));
	number("worst_ns", durations->worst);
	number("worst_ts", durations->worst_time);
}

static void histogram(const char *key, const struct histogram *histogram)
{
	enter(key, '[');
	for (size_t i = 0; i < ARRAY_SIZE(histogram->buckets); i++) {
		if (!histogram->buckets[i])
			continue;
		enter(NULL, '{');
		number("from_ns", 1ULL << i >> 1);
		number("below_ns", 1ULL << i);
		number("count", histogram->buckets[i]);
		leave('}');
	}
	leave(']');
}

static void event_counts(const struct summary *summary)
{
	const struct event_use **uses = events_by_count(summary);

	enter("event_counts", '[');
	for (const struct event_use **use = uses; *use; use++) {
		enter(NULL, '{');
		string("group", (*use)->type->group);
		string("event", (*use)->type->name);
		number("count", (*use)->count);
		leave('}');
	}
	leave(']');
	free(uses);
}

static void cpu_totals(const struct cpu_summary *cpu)
{
	number("events", cpu->events);
	number("lost", cpu->lost);
	number("gaps", cpu->gaps);
	number("switches", cpu->switches);
	number("busy_ns", cpu->busy_time);
	number("idle_ns", cpu->idle_time);
}

static void cpus(const struct summary *summary)
{
	enter("cpus", '[');
	for (unsigned int cpu = 0; cpu < TRACE_CPUS; cpu++) {
		if (!summary->cpus[cpu])
			continue;
		enter(NULL, '{');
		number("cpu", cpu);
		cpu_totals(summary->cpus[cpu]);
		leave('}');
	}
	leave(']');
}

static void latency(const struct thread_row *row)
{
	if (!row->latency.count)
		return null("latency");
	enter("latency", '{');
	durations(&row->latency);
	number("p99_ns", row->p99_latency);
	number("worst_cpu", row->worst_cpu);
	thread_reference("ran_instead", row->ran_instead);
	leave('}');
}

static void threads(const struct summary *summary, size_t top)
{
	const struct thread_row **rows = threads_by_run_time(summary);

	enter("threads", '[');
	for (size_t i = 0; i < top && rows[i]; i++) {
		enter(NULL, '{');
		thread_identity(rows[i]);
		number("run_ns", rows[i]->run_time);
		number("slices", rows[i]->slices);
		number("open_ns", rows[i]->open_time);
		latency(rows[i]);
		leave('}');
	}
	leave(']');
	free(rows);
}

static void operation(const struct operation *operation, bool is_request)
{
	enter(NULL, '{');
	string("name", operation->group->name);
	number("ts", operation->time);
	number("duration_ns", operation->duration);
	number_if(operation->cpu != NO_CPU, "cpu", operation->cpu);
	thread_reference("thread", operation->thread);
	if (is_request) {
		number("sector", operation->sector);
		number("bytes", operation->bytes);
	}
	leave('}');
}

static void timings(const struct summary *summary, const char *key,
		    const struct timing_table *table, size_t top)
{
	enter(key, '{');
	enter("by_name", '[');
	for (size_t i = 0; i < top && i < table->nr_groups; i++) {
		enter(NULL, '{');
		string("name", table->groups[i]->name);
		durations(&table->groups[i]->durations);
		leave('}');
	}
	leave(']');
	enter("slowest", '[');
	for (size_t i = 0; i < top && i < table->nr_slowest; i++)
		operation(&table->slowest[i], table == &summary->block);
	leave(']');
	histogram("histogram", &table->histogram);
	leave('}');
}

void summary_print_json(const struct summary *summary, size_t top)
{
	const struct trace_info *info = &summary->reader->info;
	struct cpu_summary all = summary_of_all_cpus(summary);

	needs_comma = false;
	enter(NULL, '{');
	string("hostname", info->hostname);
	string("kernel", info->release);
	string("machine", info->machine);
	number("start_ts", summary->start_time);
	number("end_ts", summary->end_time);
	cpu_totals(&all);
	number("left_out", summary->left_out);
	event_counts(summary);
	cpus(summary);
	threads(summary, top);
	histogram("latency_histogram", &summary->latencies);
	timings(summary, "syscalls", &summary->syscalls, top);
	timings(summary, "interrupts", &summary->interrupts, top);
	timings(summary, "block", &summary->block, top);
	leave('}');
	putchar('\n');
}
