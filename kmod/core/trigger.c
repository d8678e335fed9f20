// SPDX-License-Identifier: GPL-2.0
#include <linux/export.h>

#include "core/clock.h"
#include "core/instance.h"
#include "core/session.h"
#include "core/wake.h"

static void wake_reader(struct irq_work *work)
{
	wake_up_all(&container_of(work, struct pbt_session, trigger.wakeup)->wait);
}

void pbt_trigger_init(struct pbt_trigger *trigger)
{
	init_irq_work(&trigger->wakeup, wake_reader);
}

/* Any context. The first cause wins until the trigger is armed again. */
void pbt_trigger_fire(struct pbt_session *session, u64 since_ns, const char *format, ...)
{
	struct pbt_trigger *trigger = &session->trigger;
	va_list args;

	if (!READ_ONCE(session->overwrite) || !READ_ONCE(session->enabled) ||
	    atomic_read(&trigger->state) != PBT_ARMED)
		return;

	preempt_disable_notrace();
	if (atomic_cmpxchg(&trigger->state, PBT_ARMED, PBT_FIRING) == PBT_ARMED) {
		trigger->fired_ns = pbt_now();
		trigger->since_ns = since_ns ?: trigger->fired_ns;
		WRITE_ONCE(trigger->count, trigger->count + 1);
		WRITE_ONCE(trigger->crowded, false);
		va_start(args, format);
		vsnprintf(trigger->cause, sizeof(trigger->cause), format, args);
		va_end(args);
		/* fire:A, the details before the state. Pairs with fired:A. */
		atomic_set_release(&trigger->state, PBT_FIRED);
		pbt_wake_later(&trigger->wakeup);
	}
	preempt_enable_notrace();
}

void pbt_trigger_rearm(struct pbt_trigger *trigger)
{
	atomic_cmpxchg(&trigger->state, PBT_FIRED, PBT_ARMED);
}

/**
 * pbtrace_trigger() - have a flight recorder save this moment
 * @instance: names the session. Nothing happens unless it is in ring mode.
 * @since_ns: when the trouble began, by pbtrace_now(); 0 for now
 * @format: the cause, for the timeline
 *
 * Context: Any.
 */
void pbtrace_trigger(struct pbtrace_instance *instance, u64 since_ns, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	pbt_trigger_fire(pbt_instance(instance)->session, since_ns, "%pV",
			 &(struct va_format){ format, &args });
	va_end(args);
}
EXPORT_SYMBOL_GPL(pbtrace_trigger);
