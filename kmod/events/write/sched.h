/* SPDX-License-Identifier: GPL-2.0 */
/* sched_switch and sched_waking, which draw the CPU lanes. */
#ifndef PBT_SCHED_H
#define PBT_SCHED_H

#include <linux/hardirq.h>

#include "events/format/event.h"
#include "events/write/bundle.h"

extern const struct pbt_special pbt_switch_special, pbt_waking_special;

/* When a session's switches were last turned off. It is the context of its writers' instance. */
struct pbt_pause {
	u64 ns;
};

static inline void pbt_pause_note(struct pbt_pause *pause)
{
	WRITE_ONCE(pause->ns, pbt_now());
}

/* The fields that a row is made from, in this order. A switch has two more. */
enum {
	PBT_KEY_NAME, PBT_KEY_PID, PBT_KEY_PRIO, PBT_KEY_DETAIL, PBT_KEY_PREV_PID, PBT_KEY_PREV_PRIO
};

#define PBT_SWITCH_KEYS "next_comm", "next_pid", "next_prio", "prev_state", "prev_pid", "prev_prio"
#define PBT_WAKING_KEYS "comm", "pid", "prio", "target_cpu"

static __always_inline struct pbt_compact_row
pbt_sched_row(enum pbt_compact_kind kind, const struct pbt_field *keys, const void *record)
{
	const void *name = record + keys[PBT_KEY_NAME].offset;

	return (struct pbt_compact_row){
		.name.words = { pbt_load(name, 8, false), pbt_load(name + 8, 8, false) },
		.pid = pbt_value(&keys[PBT_KEY_PID], record),
		.prio = pbt_value(&keys[PBT_KEY_PRIO], record),
		.detail = pbt_value(&keys[PBT_KEY_DETAIL], record),
		.flags = kind == PBT_SWITCHES || in_task() ? 0 :
			 in_hardirq() || in_nmi() ? PF_IN_HARDIRQ : PF_IN_SOFTIRQ,
	};
}

static __always_inline bool pbt_sched_keys_fit(const struct pbt_field *keys)
{
	return keys[PBT_KEY_NAME].place == PBT_INLINE &&
	       keys[PBT_KEY_NAME].size == sizeof(union pbt_name);
}

/*
 * Begins a row from its pid and name, for a claimed writer. Fails unless that has
 * room granted and knows the thread by this name. @ns is a time that another
 * session has taken, which an interrupt may have overtaken; or NULL.
 */
static __always_inline bool pbt_sched_begin_row(struct pbtrace_writer *w,
						enum pbt_compact_kind kind,
						const struct pbt_compact_row *row,
						const u64 *ns, unsigned long *index)
{
	struct pbt_known_thread *thread = pbt_thread_slot(w, row->pid);
	struct pbt_compact *c = &pbt_bundle(w)->compact;

	/* The compiler would work the address out anew for each member. */
	OPTIMIZER_HIDE_VAR(thread);
	if (!pbt_compact_has_name(c, thread->compact.name_offset, &row->name) ||
	    unlikely(thread->pid != row->pid))
		return false;
	*index = c->rows[kind].count;
	if (unlikely(*index == c->rows[kind].limit) ||
	    (ns && unlikely((s64)(*ns - c->rows[kind].last_ns) <= 0)))
		return false;
	pbt_compact_begin(&c->rows[kind], *index, &thread->compact, ns ? *ns : pbt_bundle_now(w));
	return true;
}

static __always_inline bool pbt_sched_try_row(struct pbtrace_writer *w, enum pbt_compact_kind kind,
					      const struct pbt_compact_row *row)
{
	unsigned long index;

	if (!pbt_sched_begin_row(w, kind, row, NULL, &index))
		return false;
	pbt_compact_finish(&pbt_bundle(w)->compact, kind, index, row);
	return true;
}

void pbt_sched_close_gap(struct pbtrace_writer *w);
void pbt_sched_notice_offline(struct pbtrace_writer *w);

#endif
