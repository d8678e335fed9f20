/* SPDX-License-Identifier: GPL-2.0 */
/* Times, sizes and counts as people type and read them. */
#ifndef PBTRACE_UNITS_H
#define PBTRACE_UNITS_H

#include <stdint.h>

#define NSEC_PER_MSEC	1000000ULL
#define NSEC_PER_SEC	1000000000ULL

/* Each dies with a message that names @option if @text is no such value. */
uint64_t parse_time_ns(const char *option, const char *text);
uint64_t parse_size(const char *option, const char *text);
uint64_t parse_count(const char *option, const char *text, uint64_t min, uint64_t max);

struct short_text {
	char text[32];
};

struct short_text show_size(uint64_t bytes);

uint64_t monotonic_ns(void);

#endif
