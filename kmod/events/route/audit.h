/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBT_AUDIT_H
#define PBT_AUDIT_H

#include <linux/trace_events.h>

#include "events/format/event.h"

/* Counts as lost the records of one event that perf does not deliver. */
struct pbt_audit {
	struct pbt_event *event;
	struct trace_event_call *call;
	int __percpu *delivered;	/* records that have not yet been ticked off */
	atomic_t elsewhere;		/* records that may have been delivered on another CPU */
};

static inline void pbt_audit_note_delivery(struct pbt_audit *audit)
{
	this_cpu_inc(*audit->delivered);
}

int pbt_audit_init(struct pbt_audit *audit, struct pbt_event *event, struct trace_event_call *call);
void pbt_audit_destroy(struct pbt_audit *audit);

/* Under pbt_config_lock: before perf delivers, while it does, and before pbt_routes_settle(). */
void pbt_audit_reset(struct pbt_audit *audit);
int pbt_audit_start(struct pbt_audit *audit);
void pbt_audit_stop(struct pbt_audit *audit);

#endif
