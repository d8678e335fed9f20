/* SPDX-License-Identifier: GPL-2.0 */
/* What the scan learns of a trace as a whole. */
#ifndef PBTRACE_READ_INFO_H
#define PBTRACE_READ_INFO_H

#include <stdbool.h>
#include <stdint.h>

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

#endif
