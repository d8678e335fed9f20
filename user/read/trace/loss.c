// SPDX-License-Identifier: GPL-2.0
/*
 * Turns a trace's three accounts of loss into gaps that add up to its total:
 * pbtrace's slices, which have a place and a count; the flags of bundles,
 * which have a place; and the statistics, which have a count.
 */
#include <sys/param.h>

#include "read/trace/scan.h"

static void submit_gap(struct scan *scan, const struct gap *gap)
{
	struct draft draft;

	draft_start(&draft, ROLE_GAP, text_of("pbtrace"), text_of("lost_events"));
	draft.time = gap->time;
	draft.cpu = gap->cpu;
	draft_number(&draft, text_of("count"), PF_TYPE_UINT64, gap->count);
	draft_number(&draft, text_of("duration"), PF_TYPE_UINT64,
		     MAX(gap->end, gap->time) - gap->time);
	draft_submit(scan, &draft);
}

void scan_gap(struct scan *scan, const struct gap *gap)
{
	scan->info->counts_gaps = true;
	scan->cpus[gap->cpu].lost_in_gaps += gap->count;
	submit_gap(scan, gap);
}

/* Just ahead of @time, so as to come before the bundle's first event. */
static uint64_t before(uint64_t time)
{
	return time - !!time;
}

void scan_loss_flag(struct scan *scan, uint32_t cpu, uint64_t time)
{
	struct gap *flagged = &scan->cpus[cpu].flagged;

	/* The first waits for the statistics, to carry the count of them all. */
	if (flagged->end)
		submit_gap(scan, &(struct gap){ .time = before(time), .cpu = cpu });
	else
		flagged->time = before(time);
	flagged->end = time;
}

static void scan_cpu_stats(struct scan *scan, struct pb_span stats, bool at_end)
{
	uint64_t number = message_number(stats, PF_CPU_STATS_CPU);
	uint64_t lost = message_number(stats, PF_CPU_STATS_OVERRUN) +
			message_number(stats, PF_CPU_STATS_DROPPED);
	struct scan_cpu *cpu;

	if (number >= TRACE_CPUS)
		return;
	cpu = &scan->cpus[number];
	if (at_end && lost > cpu->last_stat)
		cpu->lost += lost - cpu->last_stat;
	cpu->last_stat = lost;
}

void scan_loss_stats(struct scan *scan, struct pb_span stats)
{
	bool at_end = message_number(stats, PF_STATS_PHASE) == PF_PHASE_END;
	struct pb_field field;

	if (!scan_is_whole(scan, stats))
		return;
	for_each_pb_field(field, stats)
		if (field.number == PF_STATS_CPU)
			scan_cpu_stats(scan, field.bytes, at_end);
}

void scan_loss_finish(struct scan *scan)
{
	const struct trace_info *info = scan->info;

	for (uint32_t number = 0; number < TRACE_CPUS; number++) {
		const struct scan_cpu *cpu = &scan->cpus[number];
		bool flagged = cpu->flagged.end && !info->counts_gaps;
		struct gap gap = cpu->flagged;

		/* What has no place was overwritten in a ring, before all that is left. */
		if (!flagged) {
			gap.time = before(cpu->has_events ? cpu->first_time :
							    info->first_time % TIME_MAX);
			gap.end = gap.time;
		}
		gap.cpu = number;
		gap.count = MAX(cpu->lost, cpu->lost_in_gaps) - cpu->lost_in_gaps;
		if (gap.count || flagged)
			submit_gap(scan, &gap);
	}
}
