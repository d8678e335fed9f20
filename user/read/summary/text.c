// SPDX-License-Identifier: GPL-2.0
/* A summary for the terminal. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/message.h"
#include "common/units.h"
#include "read/base/spell.h"
#include "read/summary/summary.h"

#define BAR_WIDTH	40
#define SHOWN_MAX	INFO_SIZE

struct shown {
	char text[ESCAPED_MAX(SHOWN_MAX) + SPELLED_NUMBER_MAX];
};

static struct shown show_name(const char *name)
{
	struct text text = text_of(name);
	struct shown shown;

	text.size = MIN(text.size, SHOWN_MAX);
	*spell_text(shown.text, text) = '\0';
	return shown;
}

static struct shown show_thread(const struct thread_row *row)
{
	struct shown shown = show_name(!row ? "-" : *row->comm ? row->comm : "<...>");

	if (row && row->tid > 0)
		sprintf(shown.text + strlen(shown.text), "-%d", row->tid);
	return shown;
}

static struct short_text show_duration(uint64_t ns)
{
	static const char * const units[] = { "ns", "us", "ms", "s" };
	struct short_text shown;
	unsigned int unit = 0;
	double value = ns;

	for (; value >= 999.5 && unit < ARRAY_SIZE(units) - 1; unit++)
		value /= 1000;
	snprintf(shown.text, sizeof(shown.text), "%.*f %s",
		 !unit || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2, value, units[unit]);
	return shown;
}

/* As `report` prints it, and as its --from takes it. */
static struct short_text show_time(uint64_t ns)
{
	struct short_text shown;
	char *point = spell_unsigned(shown.text, ns / NSEC_PER_SEC);

	*spell_nanoseconds(spell_literal(point, "."), ns % NSEC_PER_SEC) = '\0';
	return shown;
}

static double percent(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * part / whole : 0;
}

static void print_bar(uint64_t part, uint64_t whole)
{
	int width = part ? MAX(percent(MIN(part, whole), whole) * BAR_WIDTH / 100, 1) : 0;

	if (width)
		putchar(' ');
	while (width--)
		putchar('#');
	putchar('\n');
}

static void print_histogram(const struct histogram *histogram)
{
	size_t first = ARRAY_SIZE(histogram->buckets), last = 0;
	uint64_t tallest = 0;

	for (size_t i = 0; i < ARRAY_SIZE(histogram->buckets); i++) {
		if (!histogram->buckets[i])
			continue;
		first = MIN(first, i);
		last = i;
		tallest = MAX(tallest, histogram->buckets[i]);
	}
	putchar('\n');
	for (size_t i = first; i <= last; i++) {
		printf("  %9s .. %-9s %10" PRIu64, show_duration(1ULL << i >> 1).text,
		       show_duration(1ULL << i).text, histogram->buckets[i]);
		print_bar(histogram->buckets[i], tallest);
	}
}

static void print_more(size_t more)
{
	if (more)
		printf("  and %zu more; --top shows them\n", more);
}

static size_t count_rows(const struct thread_row **rows)
{
	size_t count = 0;

	while (rows[count])
		count++;
	return count;
}

static void print_heading(const struct summary *summary)
{
	const struct trace_info *info = &summary->reader->info;
	struct cpu_summary all = summary_of_all_cpus(summary);

	if (*info->release)
		printf("%s%sLinux %s, %s\n", show_name(info->hostname).text,
		       *info->hostname ? ": " : "", show_name(info->release).text,
		       show_name(info->machine).text);
	printf("%" PRIu64 " events in %s, from %s to %s\n", all.events,
	       show_duration(summary->end_time - summary->start_time).text,
	       show_time(summary->start_time).text, show_time(summary->end_time).text);
	if (!all.gaps)
		puts("None lost");
	else if (!all.lost)
		printf("Events were lost in %" PRIu64 " gaps; the file does not say how many\n",
		       all.gaps);
	else
		printf("%" PRIu64 " lost (%.2f%%), in %" PRIu64 " gap%s\n", all.lost,
		       percent(all.lost, all.lost + all.events), all.gaps, all.gaps > 1 ? "s" : "");
	if (summary->left_out)
		printf("Durations that overlap a gap are left out below: %" PRIu64 "\n",
		       summary->left_out);
}

static void print_events(const struct summary *summary)
{
	const struct event_use **uses = events_by_count(summary);

	if (uses[0])
		printf("\nEvents\n");
	for (const struct event_use **use = uses; *use; use++)
		printf("  %12" PRIu64 "  %s%s%s\n", (*use)->count,
		       show_name((*use)->type->group).text, *(*use)->type->group ? ":" : "",
		       show_name((*use)->type->name).text);
	free(uses);
}

static void print_cpus(const struct summary *summary)
{
	printf("\nCPUs\n  %4s %12s %10s %10s %9s\n", "cpu", "events", "lost", "switches", "busy");
	for (unsigned int number = 0; number < TRACE_CPUS; number++) {
		const struct cpu_summary *cpu = summary->cpus[number];

		if (!cpu)
			continue;
		printf("  %4u %12" PRIu64 " %10" PRIu64 " %10" PRIu64, number, cpu->events,
		       cpu->lost, cpu->switches);
		if (cpu->switches)
			printf(" %9s %5.1f%%", show_duration(cpu->busy_time).text,
			       percent(cpu->busy_time, cpu->busy_time + cpu->idle_time));
		print_bar(cpu->busy_time, cpu->busy_time + cpu->idle_time);
	}
}

static void print_run_times(const struct summary *summary, size_t top)
{
	const struct thread_row **rows = threads_by_run_time(summary);
	size_t i;

	if (rows[0])
		printf("\nRun time\n  %-24s %9s %9s %10s\n", "thread", "total", "of a CPU",
		       "slices");
	for (i = 0; i < top && rows[i]; i++) {
		uint64_t total = rows[i]->run_time + rows[i]->open_time;

		printf("  %-24s %9s %8.1f%% %10" PRIu64 "\n", show_thread(rows[i]).text,
		       show_duration(total).text,
		       percent(total, summary->end_time - summary->start_time),
		       rows[i]->slices + !!rows[i]->open_time);
	}
	print_more(count_rows(rows + i));
	free(rows);
}

static void print_latencies(const struct summary *summary, size_t top)
{
	const struct thread_row **rows = threads_by_latency(summary);
	size_t i;

	if (rows[0])
		printf("\nWake-up latency\n  %-24s %9s %9s %9s %9s %17s %4s  %s\n", "thread",
		       "wake-ups", "mean", "p99", "worst", "woken at", "cpu", "ran instead");
	for (i = 0; i < top && rows[i]; i++) {
		const struct durations *latency = &rows[i]->latency;

		printf("  %-24s %9" PRIu64 " %9s %9s %9s %17s %4u  %s\n", show_thread(rows[i]).text,
		       latency->count, show_duration(durations_mean(latency)).text,
		       show_duration(rows[i]->p99_latency).text, show_duration(latency->worst).text,
		       show_time(latency->worst_time).text, rows[i]->worst_cpu,
		       show_thread(rows[i]->ran_instead).text);
	}
	print_more(count_rows(rows + i));
	if (rows[0])
		print_histogram(&summary->latencies);
	free(rows);
}

static void print_operation(const struct operation *operation)
{
	printf("  %-24s %9s %17s  %s", show_name(operation->group->name).text,
	       show_duration(operation->duration).text, show_time(operation->time).text,
	       show_thread(operation->thread).text);
	if (operation->bytes)
		printf(", %s at sector %" PRIu64, show_size(operation->bytes).text,
		       operation->sector);
	else if (operation->cpu != NO_CPU)
		printf(" on CPU %u", operation->cpu);
	putchar('\n');
}

static void print_timings(const char *title, const char *kind, const struct timing_table *table,
			  size_t top)
{
	if (!table->nr_groups)
		return;
	printf("\n%s\n  %-24s %9s %9s %9s %9s %17s\n", title, kind, "count", "total", "mean",
	       "worst", "at");
	for (size_t i = 0; i < MIN(top, table->nr_groups); i++) {
		const struct durations *durations = &table->groups[i]->durations;

		printf("  %-24s %9" PRIu64 " %9s %9s %9s %17s\n",
		       show_name(table->groups[i]->name).text, durations->count,
		       show_duration(durations->total).text,
		       show_duration(durations_mean(durations)).text,
		       show_duration(durations->worst).text, show_time(durations->worst_time).text);
	}
	print_more(table->nr_groups - MIN(top, table->nr_groups));
	printf("\n  %-24s %9s %17s  %s\n", "slowest", "took", "at", "thread");
	for (size_t i = 0; i < MIN(top, table->nr_slowest); i++)
		print_operation(&table->slowest[i]);
	print_histogram(&table->histogram);
}

void summary_print_text(const struct summary *summary, size_t top)
{
	print_heading(summary);
	print_events(summary);
	if (summary->reader->info.nr_cpus)
		print_cpus(summary);
	print_run_times(summary, top);
	print_latencies(summary, top);
	print_timings("System calls", "call", &summary->syscalls, top);
	print_timings("Interrupts", "interrupt", &summary->interrupts, top);
	print_timings("Block requests", "device", &summary->block, top);
}
