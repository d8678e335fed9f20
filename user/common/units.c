// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "common/message.h"
#include "common/units.h"

#define SPACES " \t\r\n"

struct unit {
	const char *names;	/* each between spaces; two spaces in a row allow no unit */
	uint64_t scale;
};

static bool parse_scaled(const char *text, const struct unit *units, uint64_t *result)
{
	const char *number = text + strspn(text, SPACES);
	size_t digits = strspn(number, "0123456789.");
	const char *unit = number + digits + strspn(number + digits, SPACES);
	size_t length = strcspn(unit, SPACES);
	char *end, word[16];
	double value;

	value = strtod(number, &end);
	if (!digits || end != number + digits || length > sizeof(word) - 3 ||
	    unit[length + strspn(unit + length, SPACES)])
		return false;
	snprintf(word, sizeof(word), " %.*s ", (int)length, unit);
	for (; units->names; units++) {
		if (strcasestr(units->names, word) && value * units->scale < 0x1p63) {
			*result = value * units->scale + 0.5;
			return true;
		}
	}
	return false;
}

uint64_t parse_time_ns(const char *option, const char *text)
{
	static const struct unit units[] = {
		{ " ns nsec ", 1 },
		{ " us usec µs ", 1000 },
		{ " ms msec ", NSEC_PER_MSEC },
		{ "  s sec secs second seconds ", NSEC_PER_SEC },
		{ " m min mins minute minutes ", 60 * NSEC_PER_SEC },
		{ " h hour hours ", 3600 * NSEC_PER_SEC },
		{ " d day days ", 86400 * NSEC_PER_SEC },
		{}
	};
	uint64_t ns;

	if (!parse_scaled(text, units, &ns))
		die_usage("%s: '%s' is not a time; write it like 5, 1.5s, 250ms or 2m",
			  option, text);
	return ns;
}

uint64_t parse_size(const char *option, const char *text)
{
	static const struct unit units[] = {
		{ " b ", 1 },
		{ " k kb kib ", 1ULL << 10 },
		{ " m mb mib ", 1ULL << 20 },
		{ " g gb gib ", 1ULL << 30 },
		{ " t tb tib ", 1ULL << 40 },
		{}
	};
	uint64_t bytes;

	/* Other tracers read a bare number as bytes, KiB or pages, so we take none. */
	if (!parse_scaled(text, units, &bytes) || !bytes)
		die_usage("%s: '%s' is not a size; give one above 0 with a unit, like 512K or 8M",
			  option, text);
	return bytes;
}

uint64_t parse_count(const char *option, const char *text, uint64_t min, uint64_t max)
{
	static const struct unit units[] = { { "  ", 1 }, {} };
	uint64_t count;

	if (strchr(text, '.') || !parse_scaled(text, units, &count) || count < min || count > max)
		die_usage("%s: '%s' is not a whole number from %" PRIu64 " to %" PRIu64,
			  option, text, min, max);
	return count;
}

struct short_text show_size(uint64_t bytes)
{
	static const char * const names[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
	unsigned int step = bytes ? (63 - __builtin_clzll(bytes)) / 10 : 0;
	struct short_text shown;

	snprintf(shown.text, sizeof(shown.text), "%.*f %s", step > 0,
		 (double)bytes / (1ULL << 10 * step), names[step]);
	return shown;
}

uint64_t monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}
