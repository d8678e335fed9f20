/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBT_CLOCK_H
#define PBT_CLOCK_H

#include <linux/cache.h>
#include <linux/ktime.h>

#ifdef CONFIG_X86_64
/* The timekeeper's own line from TSC to CLOCK_BOOTTIME, scaled to a shift of 32. */
struct pbt_clock {
	u64 cycles;	/* differs for each line, and is PBT_CLOCK_OFF while there is none */
	u64 mult;
	u64 ns;
} ____cacheline_aligned;

#define PBT_CLOCK_OFF		BIT_ULL(63)
/* Keeps the product within 64 bits down to 500 MHz. An idle machine may update less often. */
#define PBT_CLOCK_SPAN		S32_MAX

extern struct pbt_clock pbt_clock;

/* CLOCK_BOOTTIME without a call, in a quarter of the instructions. Below 2^56, or it fails. */
static __always_inline bool pbt_try_now(u64 *now)
{
	/* Plain loads become memory operands. The barriers keep them in order. */
	u64 cycles = data_race(pbt_clock.cycles), delta, high;

	/* Unordered, as ftrace's default clock is. Too early a reading just fails below. */
	asm volatile("rdtsc" : "=a"(delta), "=d"(high));
	delta = delta - cycles + (high << 32);
	if (unlikely(delta >= PBT_CLOCK_SPAN))
		return false;
	smp_rmb(); /* try_now:A, pairs with clock_publish:B */
	/* A line that changes meanwhile is caught below. */
	*now = data_race(pbt_clock.ns + (delta * pbt_clock.mult >> 32));
	smp_rmb(); /* try_now:B, pairs with clock_publish:A */
	/* Every line has a value of its own here. */
	return likely(cycles == data_race(pbt_clock.cycles));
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
