/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBT_CLOCK_H
#define PBT_CLOCK_H

#include <linux/cache.h>
#include <linux/timekeeping.h>

#ifdef CONFIG_X86_64
#include <asm/tsc.h>

/* The timekeeper's own line from TSC to CLOCK_BOOTTIME, scaled to a shift of 32. */
struct pbt_clock {
	u64 version;
	u64 cycles;
	u64 valid_cycles;	/* 0 while it changes, and when it does not apply */
	u64 mult;
	u64 fraction;
	u64 ns;
} ____cacheline_aligned;

extern struct pbt_clock pbt_clock;

/* CLOCK_BOOTTIME without a call, in a quarter of the instructions. May fail. */
static __always_inline bool pbt_try_now(u64 *now)
{
	u64 version = READ_ONCE(pbt_clock.version);
	u64 delta;

	/* Plain loads become memory operands; the version says whether they raced. */
	smp_rmb(); /* try_now:A, pairs with clock_publish:B */
	delta = rdtsc() - data_race(pbt_clock.cycles);
	if (unlikely(delta >= data_race(pbt_clock.valid_cycles)))
		return false;
	smp_rmb(); /* try_now:B, pairs with clock_publish:C */
	*now = data_race(pbt_clock.ns + ((delta * pbt_clock.mult + pbt_clock.fraction) >> 32));
	smp_rmb(); /* try_now:C, pairs with clock_publish:A */
	return likely(version == READ_ONCE(pbt_clock.version));
}

void pbt_clock_start(void);
void pbt_clock_stop(void);
#else
static inline bool pbt_try_now(u64 *now)
{
	return false;
}

static inline void pbt_clock_start(void) {}
static inline void pbt_clock_stop(void) {}
#endif

static __always_inline u64 pbt_now(void)
{
	u64 now;

	return pbt_try_now(&now) ? now : ktime_get_boot_fast_ns();
}

#endif
