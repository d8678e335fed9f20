/* SPDX-License-Identifier: GPL-2.0 */
/* sched_switch and sched_waking, which draw the CPU lanes. */
#ifndef PBT_SCHED_H
#define PBT_SCHED_H

#include <linux/hardirq.h>

#include "events/route/route.h"
#include "events/write/bundle.h"

extern const struct pbt_special pbt_switch_special, pbt_waking_special;

/* The fields that a row is made from, in this order. A switch has two more. */
enum { PBT_KEY_NAME, PBT_KEY_PID, PBT_KEY_PRIO, PBT_KEY_DETAIL, PBT_KEY_PREV_PID, PBT_KEY_PREV_PRIO };
#define PBT_SWITCH_KEYS "next_comm", "next_pid", "next_prio", "prev_state", "prev_pid", "prev_prio"
#define PBT_WAKING_KEYS "comm", "pid", "prio", "target_cpu"

static __always_inline struct pbt_compact_row
pbt_sched_row(enum pbt_compact_kind kind, const struct pbt_field *keys, const void *record)
{
	const void *name = record + keys[PBT_KEY_NAME].offset;
	unsigned int count = preempt_count();

	return (struct pbt_compact_row){
		.name.words = { pbt_load(name, 8, false), pbt_load(name + 8, 8, false) },
		.pid = pbt_value(&keys[PBT_KEY_PID], record),
		.prio = pbt_value(&keys[PBT_KEY_PRIO], record),
		.detail = pbt_value(&keys[PBT_KEY_DETAIL], record),
		.flags = kind == PBT_SWITCHES ? 0 :
			 count & (HARDIRQ_MASK | NMI_MASK) ? PF_IN_HARDIRQ :
			 in_serving_softirq() ? PF_IN_SOFTIRQ : 0,
	};
}

static __always_inline bool pbt_sched_keys_fit(const struct pbt_field *keys)
{
	return keys[PBT_KEY_NAME].place == PBT_INLINE &&
	       keys[PBT_KEY_NAME].size == sizeof(union pbt_name);
}

/* For a claimed writer. Fails unless it has room granted and knows the thread by this name. */
static __always_inline bool pbt_sched_try_row(struct pbtrace_writer *w, enum pbt_compact_kind kind,
					      const struct pbt_compact_row *row)
{
	struct pbt_known_thread *thread = pbt_thread_slot(w, row->pid);
	struct pbt_compact *c = &pbt_bundle(w)->compact;
	u32 name = thread->name;

	if (unlikely(c->rows[kind].count == c->rows[kind].limit || thread->pid != row->pid ||
		     !pbt_compact_has_name(c, name, &row->name)))
		return false;
	pbt_compact_add(c, kind, row, name, pbt_bundle_now(w));
	return true;
}

static __always_inline bool pbt_sched_try(struct pbtrace_writer *__percpu *writers,
					  enum pbt_compact_kind kind,
					  const struct pbt_compact_row *row)
{
	struct pbtrace_writer *w = this_cpu_read(*writers);
	bool written;

	if (!pbt_writer_claim(w))
		return false;
	written = pbt_sched_try_row(w, kind, row);
	if (likely(written))
		pbt_writer_count(w);
	pbt_writer_release(w);
	return written;
}

unsigned int pbt_sched_share(const struct pbt_route *route, enum pbt_compact_kind kind, u64 name0,
			     u64 name1, u64 prio_pid, u64 flags_detail);
void pbt_sched_close_gap(struct pbtrace_writer *w);

#endif
