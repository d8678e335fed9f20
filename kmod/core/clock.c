// SPDX-License-Identifier: GPL-2.0
/*
 * A copy of the timekeeper's parameters that a probe can use inline.
 *
 * The timekeeper hands them out on every update, as it does for KVM, so the
 * result is the kernel's own and follows NTP. It is a cache line that changes
 * once a tick, like the one behind ktime_get_boot_fast_ns().
 */
#include <linux/pvclock_gtod.h>
#include <linux/suspend.h>
#include <linux/timekeeper_internal.h>

#include "core/clock.h"

struct pbt_clock pbt_clock = { .cycles = PBT_CLOCK_OFF };

/* Updates are serialized by the timekeeper's lock. */
static int clock_publish(struct notifier_block *block, unsigned long was_set, void *data)
{
	static u64 last_cycles, repeats;
	const struct timekeeper *tk = data;
	const struct tk_read_base *base = &tk->tkr_mono;
	u64 ns, mult;

	WRITE_ONCE(pbt_clock.cycles, PBT_CLOCK_OFF);
	if (base->clock->vdso_clock_mode != VDSO_CLOCKMODE_TSC || base->shift > 32)
		return NOTIFY_OK;

	/* A new line from the same point starts a cycle later, so that readers can tell. */
	repeats = base->cycle_last == last_cycles ? repeats + 1 : 0;
	last_cycles = base->cycle_last;
	ns = base->base + tk->offs_boot;
	ns += (base->xtime_nsec + repeats * base->mult) >> base->shift;
	mult = (u64)base->mult << (32 - base->shift);
	if (mult > U64_MAX / PBT_CLOCK_SPAN || (ns + 8 * NSEC_PER_SEC) >> 56)
		return NOTIFY_OK;

	smp_wmb(); /* clock_publish:A, the old line is off first. Pairs with try_now:B. */
	WRITE_ONCE(pbt_clock.mult, mult);
	WRITE_ONCE(pbt_clock.ns, ns);
	smp_wmb(); /* clock_publish:B, the new one is whole first. Pairs with try_now:A. */
	WRITE_ONCE(pbt_clock.cycles, last_cycles + repeats);
	return NOTIFY_OK;
}

static struct notifier_block timekeeper_notifier = { .notifier_call = clock_publish };

static void follow_timekeeper(bool follow)
{
	static DEFINE_MUTEX(lock);
	static bool following;

	mutex_lock(&lock);
	if (follow && !following)
		pvclock_gtod_register_notifier(&timekeeper_notifier);
	if (!follow && following) {
		pvclock_gtod_unregister_notifier(&timekeeper_notifier);
		WRITE_ONCE(pbt_clock.cycles, PBT_CLOCK_OFF);
	}
	following = follow;
	mutex_unlock(&lock);
}

/* In suspend the timekeeper halts while the TSC runs on or starts again. */
static int clock_suspend(struct notifier_block *block, unsigned long action, void *unused)
{
	follow_timekeeper(action == PM_POST_SUSPEND || action == PM_POST_HIBERNATION ||
			  action == PM_POST_RESTORE);
	return NOTIFY_OK;
}

static struct notifier_block suspend_notifier = { .notifier_call = clock_suspend };

void pbt_clock_start(void)
{
	register_pm_notifier(&suspend_notifier);
	follow_timekeeper(true);
}

void pbt_clock_stop(void)
{
	unregister_pm_notifier(&suspend_notifier);
	follow_timekeeper(false);
}
