// SPDX-License-Identifier: GPL-2.0
/* Trace points of data sources, and events of unknown size that may span chunks. */
#include <linux/delay.h>
#include <linux/export.h>

#include "core/clock.h"
#include "core/ring.h"
#include "core/session.h"
#include "core/stream.h"

struct static_key_true pbtrace_fast_pdep = STATIC_KEY_TRUE_INIT;
EXPORT_SYMBOL_GPL(pbtrace_fast_pdep);

/**
 * pbtrace_now() - the trace's clock, CLOCK_BOOTTIME
 *
 * Context: Any.
 * Return: Nanoseconds.
 */
u64 pbtrace_now(void)
{
	return pbt_now();
}
EXPORT_SYMBOL_GPL(pbtrace_now);

static void fail_event(struct pbtrace_writer *w)
{
	w->unfinished = true;
	w->failed = true;
	w->pos = w->sink;
	w->limit = w->sink + PBTRACE_RESERVE_MAX;
}

/* Afterwards there is room for PBTRACE_RESERVE_MAX bytes, in a chunk or in the sink. */
void __pbtrace_grow(struct pbtrace_writer *w)
{
	size_t written = pbtrace_written(w);

	w->unfinished = true;
	if (w->failed || written > PBTRACE_EVENT_MAX || !pbt_writer_extend(w))
		fail_event(w);
	w->origin = (unsigned long)w->pos - written;
}
EXPORT_SYMBOL_GPL(__pbtrace_grow);

/* The end of an event that spanned chunks, failed, reserved or asked for a flush. */
void pbt_stream_finish(struct pbtrace_writer *w)
{
	pbtrace_flushed_t flushed = w->flushed;
	size_t written = pbtrace_written(w);
	bool kept = !w->failed && written <= PBTRACE_EVENT_MAX;
	bool published = false;

	if (!kept) {
		pbt_writer_rewind(w);
		pbt_writer_lose(pbt_instance(w->instance));
	} else if (written) {
		pbt_writer_count(w);
	}
	/* A run leaves its last chunk part-filled, so start such events on a new one. */
	if (w->event_chunk && written < w->ring->chunk_size / 2)
		w->wanted = max_t(size_t, w->wanted, written + PBTRACE_RESERVE_MAX);
	/* A dropped event may have held definitions, and a new chunk forgets them. */
	if (!kept || w->event_chunk || flushed)
		published = pbt_writer_publish(w);

	w->unfinished = false;
	w->failed = false;
	w->event_chunk = NULL;
	w->pinned = 0;
	w->flushed = NULL;
	if (flushed) {
		WRITE_ONCE(w->ring->urgent, true);
		pbt_wake_later(&w->ring->wakeup);
		flushed(w->flushed_data, kept && published);
	}
}

static void nobody_waits(void *data, bool published)
{
}

/**
 * pbtrace_flush() - hand this event and all before it to the reader at once
 * @w: the writer
 * @flushed: called as this turn of pbtrace_for_each() ends, in the same context,
 *	with whether the event is now in the reader's view; or NULL
 * @data: passed to it
 *
 * Context: Inside pbtrace_for_each().
 */
void pbtrace_flush(struct pbtrace_writer *w, pbtrace_flushed_t flushed, void *data)
{
	w->unfinished = true;
	w->flushed = flushed ?: nobody_waits;
	w->flushed_data = data;
}
EXPORT_SYMBOL_GPL(pbtrace_flush);

static bool should_stall(struct pbt_instance *instance, size_t size, bool timed_out)
{
	struct pbtrace_writer *w = this_cpu_read(*instance->writers);
	struct pbt_ring *ring = w->ring;

	if (!ring || !READ_ONCE(instance->running) || !READ_ONCE(instance->session->consumer) ||
	    pbt_writer_fits(w, size + w->wanted) || ring->stalled_at == READ_ONCE(ring->released) ||
	    pbt_ring_room(ring) >= size + size / 64 + ring->chunk_size)
		return false;
	if (timed_out) {
		ring->stalled_at = READ_ONCE(ring->released);
		return false;
	}
	WRITE_ONCE(ring->urgent, true);
	pbt_wake_later(&ring->wakeup);
	return true;
}

/* Returns with preemption disabled. The instance may go during each sleep. */
static struct pbt_instance *await_room(struct pbtrace_cursor *cursor, unsigned int slot)
{
	unsigned long deadline = jiffies + msecs_to_jiffies(PBTRACE_STALL_MS);

	for (;;) {
		struct pbt_instance *instance;

		preempt_disable_notrace();
		instance = pbt_instance_in(cursor->source, slot);
		if (!instance || !cursor->stall_for ||
		    !should_stall(instance, cursor->stall_for, time_after(jiffies, deadline)))
			return instance;
		preempt_enable_notrace();
		usleep_range(200, 1000);
	}
}

void __pbtrace_leave(struct pbtrace_writer *w)
{
	pbt_stream_leave(w);
	preempt_enable_notrace();
}
EXPORT_SYMBOL_GPL(__pbtrace_leave);

struct pbtrace_writer *__pbtrace_next(struct pbtrace_cursor *cursor)
{
	unsigned long rest;

	if (cursor->writer)
		__pbtrace_leave(cursor->writer);
	cursor->writer = NULL;
	might_sleep_if(cursor->stall_for);

	while ((rest = READ_ONCE(cursor->source->running) >> cursor->slot)) {
		unsigned int slot = cursor->slot + __ffs(rest);
		struct pbt_instance *instance = await_room(cursor, slot);

		cursor->slot = slot + 1;
		cursor->writer = instance ? pbt_stream_enter(instance) : NULL;
		if (cursor->writer)
			break;
		preempt_enable_notrace();
	}
	return cursor->writer;
}
EXPORT_SYMBOL_GPL(__pbtrace_next);

/**
 * pbtrace_write() - append bytes as they are
 * @w: the writer
 * @data: the bytes
 * @size: how many
 *
 * Context: Inside pbtrace_for_each().
 */
void pbtrace_write(struct pbtrace_writer *w, const void *data, size_t size)
{
	if (unlikely(size > PBTRACE_EVENT_MAX))
		fail_event(w);
	while (size && !w->failed) {
		u8 *p = __pbtrace_room(w, 1);
		size_t part = min_t(size_t, size, w->limit - p);

		w->pos = pb_put_raw(p, data, part);
		data += part;
		size -= part;
	}
}
EXPORT_SYMBOL_GPL(pbtrace_write);

/**
 * pbtrace_bytes() - append a bytes or string field
 * @w: the writer
 * @field: its number
 * @data: its contents
 * @size: their length
 *
 * Context: Inside pbtrace_for_each().
 */
void pbtrace_bytes(struct pbtrace_writer *w, u32 field, const void *data, size_t size)
{
	w->pos = pb_put_varint(pb_put_tag(__pbtrace_room(w, PB_FIELD_MAX), field, PB_BYTES), size);
	pbtrace_write(w, data, size);
}
EXPORT_SYMBOL_GPL(pbtrace_bytes);

/**
 * pbtrace_reserve() - append bytes to be filled in later
 * @w: the writer
 * @size: up to PBTRACE_RESERVE_MAX
 *
 * Context: Inside pbtrace_for_each().
 * Return: The bytes; or NULL for a larger @size, which drops the event.
 */
u8 *pbtrace_reserve(struct pbtrace_writer *w, size_t size)
{
	u8 *p;

	if (size > PBTRACE_RESERVE_MAX) {
		fail_event(w);
		return NULL;
	}
	p = memset(__pbtrace_room(w, size), 0, size);
	w->pos += size;
	w->pinned = pbtrace_written(w);
	w->unfinished = true;
	return p;
}
EXPORT_SYMBOL_GPL(pbtrace_reserve);

/**
 * pbtrace_begin_packet() - open a TracePacket that may use interned ids
 * @w: the writer
 *
 * Context: Inside pbtrace_for_each().
 * Return: What pbtrace_end() needs.
 */
struct pbtrace_message pbtrace_begin_packet(struct pbtrace_writer *w)
{
	struct pbtrace_message packet = pbtrace_begin(w, PF_TRACE_PACKET);

	pbtrace_uint(w, PF_PACKET_SEQUENCE_ID, w->sequence);
	pbtrace_uint(w, PF_PACKET_SEQUENCE_FLAGS, PF_STATE_NEEDED);
	return packet;
}
EXPORT_SYMBOL_GPL(pbtrace_begin_packet);

/**
 * pbtrace_end() - close the innermost open message or packet
 * @w: the writer
 * @message: from pbtrace_begin() or pbtrace_begin_packet()
 *
 * Context: Inside pbtrace_for_each().
 */
void pbtrace_end(struct pbtrace_writer *w, struct pbtrace_message message)
{
	size_t size = pbtrace_written(w) - message.start;

	if (unlikely(w->failed))
		return;
	/* A message that changed chunks left at least PB_SLACK bytes behind, so this tells. */
	if (message.body + size == w->pos && w->pinned <= message.start)
		w->pos = pb_close_compact(message.body, w->pos, PB_SIZE_MAX);
	else
		pb_put_padded(message.body - PB_SIZE_MAX, size, PB_SIZE_MAX);
}
EXPORT_SYMBOL_GPL(pbtrace_end);
