/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBT_WAKE_H
#define PBT_WAKE_H

#include <linux/irq_work.h>
#include <linux/smp.h>

/*
 * Writers may be under a runqueue lock or in an NMI, so they defer wake-ups.
 * With preemption disabled.
 *
 * A CPU on its way down would leave the work pending, and irq_work_sync() would
 * never return. Every reader is woken once that CPU has gone.
 */
static inline void pbt_wake_later(struct irq_work *work)
{
	if (!cpu_dying(smp_processor_id()))
		irq_work_queue(work);
}

#endif
