// SPDX-License-Identifier: GPL-2.0
/* Hands a record to subscribers: the path for all that a compiled probe does not do inline. */
#include "events/filter/filter.h"
#include "events/route/route.h"
#include "events/write/bundle.h"

static bool is_unrecorded(const struct pbt_sub *sub)
{
	return sub->event->is_syscall && current->tgid == READ_ONCE(sub->scope->unrecorded_tgid);
}

static __always_inline bool sub_wants(const struct pbt_sub *sub, const void *record)
{
	const struct pbt_filter *filter = rcu_dereference_sched(sub->filter);

	return !is_unrecorded(sub) && pbt_scope_wants(sub->scope, sub->event, record) &&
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
	struct pbt_open_event open;

	if (event->special)
		return event->special->write(w, event, record, rcu_access_pointer(sub->filter));
	if (!event->extra && !event->subject) {
		size_t max = pbt_layout_max(event->layout, record);

		if (max <= PBT_PAYLOAD_MAX && pbt_event_try_open(w, max, &open)) {
			pbt_event_close(w, max, open,
					pbt_layout_put(open.payload, event->layout, record, max));
			return true;
		}
	}
	return pbt_bundle_write(w, event->layout, event->extra, record,
				event->subject ? pbt_value(event->subject, record) : current->pid);
}

static __always_inline void finish(const struct pbt_sub *sub, struct pbtrace_writer *w,
				   bool written)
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
		this_cpu_inc(sub->unchosen->kept);
	else if (READ_ONCE(sub->instance->running))
		this_cpu_inc(sub->unchosen->lost);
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
		const struct pbt_sub *sub = route->to[from].sub;

		if (!sub->observe)
			record_for(sub, record);
		else if (READ_ONCE(sub->instance->running) || sub->always)
			sub->observe(sub, record);
	}
}

void pbt_route_deliver_all(struct pbt_event *event, void *record)
{
	const struct pbt_route *route = rcu_dereference_sched(event->route);

	/* The usual case, in which there is nothing to ask. */
	if (route->nr_subs == 1 && route->nr_plain && !route->only_pids && !event->is_syscall) {
		const struct pbt_sub *sub = route->to[0].sub;
		struct pbtrace_writer *w = pbt_writer_get(sub->instance);

		finish(sub, w, w && write_record(w, sub, record));
		return;
	}
	pbt_route_deliver(route, record, 0, route->nr_subs);
}

static __always_inline void copy_payload(struct pbtrace_writer *w, struct pbt_open_event event,
					 const u8 *payload, size_t size)
{
	u8 *to = event.payload, *end = to + size;

	/* Both chunks have slack for the last word. */
	do {
		to = pb_put_raw(to, payload, 8);
		payload += 8;
	} while (to < end);
	pbt_event_close(w, size, event, end);
}

static noinline void share_slowly(const struct pbt_branch *to, const struct pbt_branch *end,
				  const u8 *payload, size_t size)
{
	for (; to < end; to++) {
		struct pbtrace_writer *w;
		bool ready;

		if (is_unrecorded(to->sub))
			continue;
		w = pbt_writer_get(to->sub->instance);
		ready = w && pbt_bundle_ready(w, size, current->pid);
		if (ready)
			copy_payload(w, pbt_event_open(w, size, pbt_bundle_now(w), current->pid),
				     payload, size);
		finish(to->sub, w, ready);
	}
}

/*
 * Gives the other plain subscribers the payload that ends the first one's chunk,
 * and ends the probe. That jumps here, and so saves no registers for a call.
 */
void pbt_route_share(const struct pbt_route *route, struct pbtrace_writer *first, const u8 *payload)
{
	const struct pbt_branch *to = &route->to[1], *end = &route->to[route->nr_plain];
	size_t size = first->pos - payload;

	for (; to < end && likely(pbt_width(PBT_HEAD_MAX + size) == 1); to++) {
		struct pbtrace_writer *w = this_cpu_read(*to->writers);
		struct pbt_open_event event;

		if (unlikely(current->tgid == READ_ONCE(to->sub->scope->unrecorded_tgid)) ||
		    !pbt_writer_claim(w))
			break;
		if (!pbt_event_try_open(w, size, &event)) {
			pbt_writer_release(w);
			break;
		}
		copy_payload(w, event, payload, size);
		finish(to->sub, w, true);
	}
	if (unlikely(to < end))
		share_slowly(to, end, payload, size);
	pbt_writer_release(first);
	preempt_enable_notrace();
}

/* For an event whose record we never saw. Field filters cannot be asked, so it counts. */
void pbt_route_lose(const struct pbt_route *route, unsigned int from, unsigned int to)
{
	for (; from < to; from++) {
		const struct pbt_sub *sub = route->to[from].sub;

		if (!sub->observe && READ_ONCE(sub->chosen) && !is_unrecorded(sub) &&
		    pbt_scope_wants(sub->scope, sub->event, NULL))
			pbt_writer_lose(sub->instance);
	}
}
