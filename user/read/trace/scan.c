// SPDX-License-Identifier: GPL-2.0
/* What every part of the scan uses. */
#include <sys/param.h>

#include "read/trace/scan.h"

#define DEFINITIONS_MAX	(32 << 20)

uint64_t scan_offset(const struct scan *scan, const uint8_t *at)
{
	return scan->packet_offset + (scan->inflating ? 0 : at - scan->packet);
}

void scan_stop(struct scan *scan, const uint8_t *at, const char *problem)
{
	if (scan->problem)
		return;
	scan->problem = problem;
	scan->problem_offset = scan_offset(scan, at);
}

bool scan_is_whole(struct scan *scan, struct pb_span message)
{
	const uint8_t *damage = message_damage(message);

	if (damage)
		scan_stop(scan, damage, "is damaged");
	return !damage;
}

bool scan_has_room(struct scan *scan)
{
	if (scan->schema->pool.size <= DEFINITIONS_MAX)
		return true;
	scan_stop(scan, scan->packet, "passes the limit of 32 MiB of event types and symbols");
	return false;
}

bool scan_allows_cpu(struct scan *scan, const uint8_t *at, uint64_t cpu)
{
	if (cpu >= TRACE_CPUS)
		scan_stop(scan, at, "names a CPU over the limit of 1023");
	return cpu < TRACE_CPUS;
}

void scan_note_start(struct scan *scan, uint32_t number, uint64_t time)
{
	struct trace_info *info = scan->info;
	struct scan_cpu *cpu;

	info->first_time = MIN(info->first_time, time);
	if (number == NO_CPU)
		return;
	cpu = &scan->cpus[number];
	info->nr_cpus += !cpu->has_events;
	if (!cpu->has_events || time < cpu->first_time)
		cpu->first_time = time;
	cpu->has_events = true;
}
