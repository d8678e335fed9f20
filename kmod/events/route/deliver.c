// SPDX-License-Identifier: GPL-2.0
/* Hands a record to subscribers: the path for all that a compiled probe does not do inline. */
#include "events/route/route.h"
#include "events/select/filter.h"
#include "events/select/selection.h"
#include "events/write/bundle.h"

static bool is_unrecorded(const struct pbt_sub *sub)
{
	return sub->event->is_syscall && current->tgid == READ_ONCE(sub->selection->unrecorded_tgid);
}

static __always_inline bool sub_wants(const struct pbt_sub *sub, const void *record)
{
	const struct pbt_filter *filter = rcu_dereference_sched(sub->filter);

	return !is_unrecorded(sub) &&
	       pbt_scope_wants(&sub->selection->scope, sub->event, record) &&
	       (!filter || pbt_filter_matches(filter, record));
}

/* Whether the record passes the session's scope and the subscriber's filter. */
bool pbt_sub_wants(const struct pbt_sub *sub, const void *record)
{
	return sub_wants(sub, record);
}

static __always_inline bool write_record(struct pbtrace_writer *w, const struct pbt_sub *sub,
					 const void *record)
{
	const struct pbt_event *event = sub->event;

	if (event->special)
		return event->special->write(w, sub, record);
	return pbt_bundle_write(w, event->layout, event->extra, record,
				event->subject ? pbt_value(event->subject, record) : current->pid);
}

static __always_inline void finish(const struct pbt_sub *sub, struct pbtrace_writer *w, bool written)
{
	/* Releasing comes last, so that a session which has stopped has its final counts. */
	if (written)
		pbt_writer_count(w);
	else
		pbt_writer_lose(sub->instance);
	if (w)
		pbt_writer_release(w);
}

static __always_inline void record_for(const struct pbt_sub *sub, const void *record)
{
	bool counted = READ_ONCE(sub->chosen) && sub_wants(sub, record);
	struct pbtrace_writer *w;
	bool written;

	if (!counted && !sub->always)
		return;
	w = pbt_writer_get(sub->instance);
	written = w && write_record(w, sub, record);
	if (counted) {
		finish(sub, w, written);
		return;
	}
	if (written)
		this_cpu_inc(sub->selection->unchosen->kept);
	else if (READ_ONCE(sub->instance->running))
		this_cpu_inc(sub->selection->unchosen->lost);
	if (w)
		pbt_writer_release(w);
}

void pbt_route_deliver(const struct pbt_route *route, void *record, unsigned int from,
		       unsigned int to)
{
	const struct pbt_special *special = from < to ? route->event->special : NULL;

	if (special && special->amend)
		special->amend(route->event, record);
	for (; from < to; from++) {
		const struct pbt_sub *sub = route->subs[from];

		if (!sub->observe)
			record_for(sub, record);
		else if (READ_ONCE(sub->instance->running) || sub->always)
			sub->observe(sub, record);
	}
}

void pbt_route_deliver_all(struct pbt_event *event, void *record)
{
	const struct pbt_route *route = rcu_dereference_sched(event->route);

	pbt_route_deliver(route, record, 0, route->nr_subs);
}

/* Gives the other plain subscribers a payload that the first one's writer holds. */
void pbt_route_share(const struct pbt_route *route, const u8 *payload, size_t size)
{
	for (unsigned int i = 1; i < route->nr_plain; i++) {
		const struct pbt_sub *sub = route->subs[i];
		struct pbtrace_writer *w;
		bool ready;

		if (is_unrecorded(sub))
			continue;
		w = pbt_writer_get(sub->instance);
		ready = w && pbt_bundle_ready(w, size, current->pid);
		if (ready) {
			struct pbt_open_event event =
				pbt_event_open(w, size, pbt_bundle_now(w), current->pid);

			/* Both chunks have slack for the last word. */
			for (size_t at = 0; at < size; at += 8)
				pb_put_raw(event.payload + at, payload + at, 8);
			pbt_event_close(w, size, event, event.payload + size);
		}
		finish(sub, w, ready);
	}
}

/* For an event whose record we never saw. Field filters cannot be asked, so it counts. */
void pbt_route_lose(const struct pbt_route *route, unsigned int from, unsigned int to)
{
	for (; from < to; from++) {
		const struct pbt_sub *sub = route->subs[from];

		if (!sub->observe && READ_ONCE(sub->chosen) && !is_unrecorded(sub) &&
		    pbt_scope_wants(&sub->selection->scope, sub->event, NULL))
			pbt_writer_lose(sub->instance);
	}
}
