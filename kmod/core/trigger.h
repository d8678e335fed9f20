/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBT_TRIGGER_H
#define PBT_TRIGGER_H

#include <linux/irq_work.h>
#include <pbtrace/source.h>

struct pbt_session;

enum pbt_trigger_state { PBT_ARMED, PBT_FIRING, PBT_FIRED };

/* The moment that a flight recorder keeps until it is saved. */
struct pbt_trigger {
	atomic_t state;
	unsigned int count;
	bool crowded;
	u64 since_ns, fired_ns;
	char cause[PBTRACE_MESSAGE_MAX];
	struct irq_work wakeup;
};

static inline bool pbt_trigger_fired(const struct pbt_trigger *trigger)
{
	/* fired:A, pairs with fire:A. */
	return atomic_read_acquire(&trigger->state) == PBT_FIRED;
}

void pbt_trigger_init(struct pbt_trigger *trigger);
__printf(3, 4)
void pbt_trigger_fire(struct pbt_session *session, u64 since_ns, const char *format, ...);
void pbt_trigger_rearm(struct pbt_trigger *trigger);

#endif
