// SPDX-License-Identifier: GPL-2.0
/* The slow paths of the scheduler events, and keeping the CPU lanes true across gaps. */
#include "events/format/schema.h"
#include "events/write/sched.h"

#define SWITCH_MAX	48
/* A row is tried only in a chunk with room for the join and one more name. */
#define ROW_ROOM	256

enum { PREV_PID = 2, PREV_PRIO, PREV_STATE, NEXT_PID = 6, NEXT_PRIO };

/* Without names, which is how our readers tell it from a switch that was recorded. */
static void put_idle_switch(struct pbtrace_writer *w, const struct pbt_gap_edge *edge, bool to_idle)
{
	struct pbt_open_event event = pbt_event_open(w, SWITCH_MAX, edge->ns,
						     to_idle ? edge->pid : 0);
	u8 *payload = pb_open(event.payload, pbt_schema_sched_switch.number, 1), *p = payload;

	p = pb_put_uint(p, PREV_PID, to_idle ? edge->pid : 0);
	p = pb_put_uint(p, PREV_PRIO, to_idle ? edge->prio : DEFAULT_PRIO);
	p = pb_put_uint(p, PREV_STATE, to_idle ? edge->state : 0);
	p = pb_put_uint(p, NEXT_PID, to_idle ? 0 : edge->pid);
	p = pb_put_uint(p, NEXT_PRIO, to_idle ? DEFAULT_PRIO : edge->prio);
	pb_close(payload, p, 1);
	pbt_event_close(w, SWITCH_MAX, event, p);
}

/* At the start of a chunk. Perfetto would show the last known thread running through a gap. */
void pbt_sched_close_gap(struct pbtrace_writer *w)
{
	struct pbt_bundle *b = pbt_bundle(w);

	if (!b->gap_begin.ns)
		return;
	if (b->gap_begin.pid)
		put_idle_switch(w, &b->gap_begin, true);
	if (b->gap_end.pid)
		put_idle_switch(w, &b->gap_end, false);
	pbt_bundle_restart(w);
	b->running_pid = b->gap_end.pid;
	b->gap_begin.ns = 0;
}

static void widen_gap(struct pbtrace_writer *w, struct pbt_gap_edge begin, struct pbt_gap_edge end)
{
	struct pbt_bundle *b = pbt_bundle(w);

	if (!b->gap_begin.ns)
		b->gap_begin = begin;
	b->gap_end = end;
	WRITE_ONCE(w->owes_packets, true);
}

static u64 last_pause_ns(const struct pbtrace_writer *w)
{
	const struct pbt_pause *pause = w->instance->context;

	return READ_ONCE(pause->ns);
}

/* At the end of a chunk. A CPU's last switch, to idle, comes when its tracepoints are silent. */
void pbt_sched_notice_offline(struct pbtrace_writer *w)
{
	struct pbt_bundle *b = pbt_bundle(w);
	struct pbt_gap_edge stopper = { .pid = b->running_pid, .state = TASK_INTERRUPTIBLE };

	if (cpu_online(w->cpu) || !stopper.pid || b->last_switch_ns <= last_pause_ns(w))
		return;
	stopper.ns = pbt_bundle_now(w);
	widen_gap(w, stopper, (struct pbt_gap_edge){});
}

static struct pbt_gap_edge leaving(const struct pbt_field *keys, const void *record, u64 ns)
{
	return (struct pbt_gap_edge){
		ns, pbt_value(&keys[PBT_KEY_PREV_PID], record),
		pbt_value(&keys[PBT_KEY_PREV_PRIO], record),
		pbt_value(&keys[PBT_KEY_DETAIL], record),
	};
}

/* Switches that were turned off for a while leave a gap just as lost ones do. */
static void notice_pause(struct pbtrace_writer *w, const struct pbt_field *keys, const void *record)
{
	u64 paused_ns = last_pause_ns(w);
	struct pbt_bundle *b = pbt_bundle(w);

	if (paused_ns == b->pause_noticed_ns || !READ_ONCE(pbt_instance(w->instance)->running))
		return;
	b->pause_noticed_ns = paused_ns;
	if (!b->last_switch_ns)
		return;
	/* A few switches may have slipped in while the pause took hold. */
	paused_ns = max(paused_ns, b->last_switch_ns + 1);
	widen_gap(w, (struct pbt_gap_edge){ paused_ns, b->running_pid, DEFAULT_PRIO },
		  leaving(keys, record, pbt_bundle_now(w)));
	pbt_writer_publish(w);
}

/* False if the event is to be an ordinary one, in this chunk or the next. */
static bool write_row(struct pbtrace_writer *w, enum pbt_compact_kind kind,
		      const struct pbt_compact_row *row)
{
	struct pbt_bundle *b = pbt_bundle(w);
	struct pbt_compact *c = &b->compact;
	unsigned int nr_names = c->nr_names;
	int name;

	if (pbt_sched_try_row(w, kind, row))
		return true;
	if (!c->seeded || !pbt_bundle_ready(w, ROW_ROOM, row->pid) || !c->seeded)
		return false;

	name = pbt_compact_intern(c, &row->name);
	if (name < 0) {
		pbt_writer_publish(w);
		return false;
	}
	if (c->nr_names != nr_names)
		w->limit = b->end - pbt_compact_settle(c);
	if (c->rows[kind].count == c->rows[kind].limit) {
		w->limit = b->end - pbt_compact_settle(c);
		w->limit -= pbt_compact_grant(c, w->limit - w->pos);
	}
	if (c->rows[kind].count == c->rows[kind].limit) {
		pbt_writer_publish(w);
		return false;
	}
	pbt_thread_slot(w, row->pid)->compact.name = name;
	pbt_thread_slot(w, row->pid)->compact.name_offset = name * sizeof(row->name);
	return pbt_sched_try_row(w, kind, row);
}

static bool write_switch(struct pbtrace_writer *w, const struct pbt_event *event,
			 const void *record, bool filtered)
{
	struct pbt_compact_row row = pbt_sched_row(PBT_SWITCHES, event->keys, record);
	struct pbt_bundle *b = pbt_bundle(w);
	u64 ns;

	if (filtered)
		return pbt_bundle_write(w, event->described, NULL, record, row.pid);
	if (write_row(w, PBT_SWITCHES, &row))
		return true;

	notice_pause(w, event->keys, record);
	if (pbt_bundle_write(w, event->layout, NULL, record, row.pid)) {
		b->compact.seeded = b->compact.stage;
		b->running_pid = row.pid;
		b->last_switch_ns = pbt_bundle_now(w);
		return true;
	}
	ns = pbt_bundle_now(w);
	if (READ_ONCE(pbt_instance(w->instance)->running))
		widen_gap(w, leaving(event->keys, record, ns),
			  (struct pbt_gap_edge){ ns + 1, row.pid, row.prio });
	return false;
}

static bool write_waking(struct pbtrace_writer *w, const struct pbt_event *event,
			 const void *record, bool filtered)
{
	struct pbt_compact_row row = pbt_sched_row(PBT_WAKINGS, event->keys, record);

	return write_row(w, PBT_WAKINGS, &row) ||
	       pbt_bundle_write(w, event->layout, NULL, record, row.pid);
}

static bool keys_fit(const struct pbt_event *event)
{
	return !event->extra && pbt_sched_keys_fit(event->keys);
}

const struct pbt_special pbt_switch_special = {
	.group = "sched", .name = "sched_switch", .keys = { PBT_SWITCH_KEYS },
	.fits = keys_fit, .write = write_switch,
};

const struct pbt_special pbt_waking_special = {
	.group = "sched", .name = "sched_waking", .keys = { PBT_WAKING_KEYS },
	.fits = keys_fit, .write = write_waking,
};
