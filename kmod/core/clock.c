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

/* Keeps the product within 64 bits. An idle machine may update less often than this. */
#define VALID_NS (2 * NSEC_PER_SEC)

struct pbt_clock pbt_clock;

/* Updates are serialized by the timekeeper's lock. */
static int clock_publish(struct notifier_block *block, unsigned long was_set, void *data)
{
	const struct timekeeper *tk = data;
	const struct tk_read_base *base = &tk->tkr_mono;
	u64 mult;

	WRITE_ONCE(pbt_clock.valid_cycles, 0);
	if (base->clock->vdso_clock_mode != VDSO_CLOCKMODE_TSC || base->shift > 32)
		return NOTIFY_OK;
	mult = (u64)base->mult << (32 - base->shift);

	/* A reader that starts after this sees no valid range; one from before, a new version. */
	smp_wmb(); /* clock_publish:B, pairs with try_now:A */
	WRITE_ONCE(pbt_clock.version, pbt_clock.version + 1);
	smp_wmb(); /* clock_publish:A, pairs with try_now:C */
	WRITE_ONCE(pbt_clock.cycles, base->cycle_last);
	WRITE_ONCE(pbt_clock.mult, mult);
	WRITE_ONCE(pbt_clock.fraction, (u32)(base->xtime_nsec << (32 - base->shift)));
	WRITE_ONCE(pbt_clock.ns, base->base + tk->offs_boot + (base->xtime_nsec >> base->shift));

	/* A reader that started in between may hold the old @cycles. */
	smp_wmb(); /* clock_publish:B, again */
	WRITE_ONCE(pbt_clock.version, pbt_clock.version + 1);
	smp_wmb(); /* clock_publish:C, pairs with try_now:B */
	WRITE_ONCE(pbt_clock.valid_cycles, ((u64)VALID_NS << 32) / mult);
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
		WRITE_ONCE(pbt_clock.valid_cycles, 0);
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
