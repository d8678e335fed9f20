/* SPDX-License-Identifier: GPL-2.0 */
/* A writer of kernel events, which keeps an FtraceEventBundle open in its chunk. */
#ifndef PBT_BUNDLE_H
#define PBT_BUNDLE_H

#include <linux/sched.h>

#include "core/clock.h"
#include "core/writer.h"
#include "events/format/layout.h"
#include "events/format/value.h"
#include "events/write/compact.h"

#define PBT_KNOWN_THREADS	1024
/* An FtraceEvent's tag, size, timestamp and pid. */
#define PBT_HEAD_MAX		(3 + 1 + PB_VARINT_MAX + 5)
/* What fits the smallest chunk beside a loss report and the naming of two threads. */
#define PBT_PAYLOAD_MAX		(SZ_16K - SZ_2K)

struct pbt_known_thread {
	pid_t pid;
	struct pbt_compact_thread compact;
};

/* One end of a stretch whose switches are missing from the trace. */
struct pbt_gap_edge {
	u64 ns;		/* 0 if there is none to write */
	pid_t pid;
	u32 prio, state;
};

struct pbt_bundle {
	u8 *packet, *body;
	u8 *end;	/* the writer's limit, before CompactSched takes its share */
	u64 last_coarse_ns;
	struct pbt_gap_edge gap_begin, gap_end;
	/* The last switch that a reader sees, not counting the rows of this chunk. */
	u64 last_switch_ns;
	pid_t running_pid;
	u64 pause_noticed_ns;
	/* The threads that a reader of this chunk can name. */
	struct pbt_known_thread threads[PBT_KNOWN_THREADS];
	struct pbt_compact compact;
};

static __always_inline struct pbt_bundle *pbt_bundle(struct pbtrace_writer *w)
{
	return pbtrace_state(w);
}

static __always_inline struct pbt_known_thread *pbt_thread_slot(struct pbtrace_writer *w, pid_t pid)
{
	return &pbt_bundle(w)->threads[(u32)pid % PBT_KNOWN_THREADS];
}

static __always_inline bool pbt_thread_known(struct pbtrace_writer *w, pid_t pid)
{
	return likely(pbt_thread_slot(w, pid)->pid == pid);
}

__pbt_cold void pbt_bundle_read_coarse_clock(struct pbtrace_writer *w);

static __always_inline u64 pbt_bundle_now(struct pbtrace_writer *w)
{
	u64 now;

	if (likely(pbt_try_now(&now)))
		return now;
	pbt_cold_call(pbt_bundle_read_coarse_clock, w);
	return pbt_bundle(w)->last_coarse_ns;
}

struct pbt_open_event {
	u8 *body, *payload;
};

/*
 * Nothing is in the trace until pbt_event_close() moves the writer on. The time
 * and the pid are padded to eight and four bytes, which is about what they take
 * on a machine that has been up for days, and makes every offset a constant.
 */
static __always_inline struct pbt_open_event pbt_event_open56(struct pbtrace_writer *w, size_t max,
							      u64 ns, pid_t pid)
{
	u8 *body = pb_open(w->pos, PF_BUNDLE_EVENT, pbt_width(PBT_HEAD_MAX + max));
	u8 *p = pb_put_padded56(pb_put_tag(body, PF_EVENT_TIMESTAMP, PB_VARINT), ns);

	p = pb_put_padded28(pb_put_tag(p, PF_EVENT_PID, PB_VARINT), pid);
	return (struct pbt_open_event){ body, p };
}

/* Also after two years of uptime, when the time no longer fits. */
static __always_inline struct pbt_open_event pbt_event_open(struct pbtrace_writer *w, size_t max,
							    u64 ns, pid_t pid)
{
	u8 *body = pb_open(w->pos, PF_BUNDLE_EVENT, pbt_width(PBT_HEAD_MAX + max));

	if (likely(!(ns >> 56)))
		return pbt_event_open56(w, max, ns, pid);
	return (struct pbt_open_event){
		body, pb_put_uint(pb_put_uint(body, PF_EVENT_TIMESTAMP, ns), PF_EVENT_PID, (u32)pid)
	};
}

static __always_inline void pbt_event_close(struct pbtrace_writer *w, size_t max,
					    struct pbt_open_event event, u8 *end)
{
	pb_close(event.body, end, pbt_width(PBT_HEAD_MAX + max));
	w->pos = end;
}

/* For a claimed writer. Opens an event unless that needs a slow path. */
static __always_inline bool pbt_event_try_open(struct pbtrace_writer *w, size_t max,
					       struct pbt_open_event *event)
{
	u64 now;

	if (unlikely(!pbt_try_now(&now))) {
		pbt_cold_call(pbt_bundle_read_coarse_clock, w);
		now = pbt_bundle(w)->last_coarse_ns;
		if (now >> 56)
			return false;
	}
	if (!pbt_thread_known(w, current->pid) || !pbt_writer_fits(w, PBT_HEAD_MAX + max))
		return false;
	*event = pbt_event_open56(w, max, now, current->pid);
	return true;
}

/* The slow paths, for a claimed writer. */
bool pbt_bundle_prepare(struct pbtrace_writer *w, size_t max, pid_t other_pid);
void pbt_bundle_restart(struct pbtrace_writer *w);
bool pbt_bundle_write(struct pbtrace_writer *w, const struct pbt_layout *layout,
		      const struct pbt_layout *extra, const void *record, pid_t other_pid);
void pbt_bundle_rename(struct pbt_instance *instance, pid_t pid, const char *name);
void pbt_bundle_move(struct pbt_instance *instance, pid_t pid);

/* Finds room for a payload, and names the current thread and one other. */
static __always_inline bool pbt_bundle_ready(struct pbtrace_writer *w, size_t max, pid_t other_pid)
{
	return (pbt_writer_fits(w, PBT_HEAD_MAX + max) && pbt_thread_known(w, current->pid) &&
		pbt_thread_known(w, other_pid)) || pbt_bundle_prepare(w, max, other_pid);
}

/* For the source whose writers these are. */
int pbt_bundle_define(struct pbtrace_instance *instance);
void pbt_bundle_begin_chunk(struct pbtrace_writer *w);
void pbt_bundle_end_chunk(struct pbtrace_writer *w);
int pbt_bundles_init(void);
void pbt_bundles_exit(void);

#endif
