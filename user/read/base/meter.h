/* SPDX-License-Identifier: GPL-2.0 */
/* A line of progress, shown only once the work has taken a while. */
#ifndef PBTRACE_READ_METER_H
#define PBTRACE_READ_METER_H

#include <stdbool.h>
#include <stdint.h>

struct meter {
	uint64_t next_ns;
	bool hidden;
};

void meter_start(struct meter *meter);

/* @total may be 0 for unknown. */
void meter_show(struct meter *meter, const char *doing, uint64_t done, uint64_t total);

#endif
