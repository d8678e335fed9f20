// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "common/message.h"
#include "common/units.h"
#include "read/base/meter.h"

#define INTERVAL_NS (250 * NSEC_PER_MSEC)

void meter_start(struct meter *meter)
{
	meter->next_ns = monotonic_ns() + INTERVAL_NS;
}

void meter_show(struct meter *meter, const char *doing, uint64_t done, uint64_t total)
{
	uint64_t now = monotonic_ns();

	if (now < meter->next_ns || meter->hidden)
		return;
	meter->next_ns = now + INTERVAL_NS;
	if (total >= done && total)
		progress("%s: %" PRIu64 "%%", doing, 100 * done / total);
	else
		progress("%s: %s", doing, show_size(done).text);
}
