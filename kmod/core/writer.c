// SPDX-License-Identifier: GPL-2.0
/*
 * A writer's slow paths: changing chunks.
 *
 * It holds one chunk, or a run of them while one event spans several. A run
 * begins by clearing the sequence, so it can be read without any other.
 */
#include <linux/slab.h>

#include "core/intern.h"
#include "core/loss.h"
#include "core/ring.h"
#include "core/session.h"
#include "core/writer.h"

#define FIRST_WANTED 256

struct pbtrace_writer pbt_no_writer __ro_after_init = { .busy = true };

static struct pbt_session *session_of(const struct pbtrace_writer *w)
{
	return pbt_instance(w->instance)->session;
}

/* An event that meets a stopped instance was not wanted, so it is not lost. */
void pbt_writer_lose(struct pbt_instance *instance)
{
	if (READ_ONCE(instance->running))
		pbt_count_lost(instance->session);
}

static void write_to(struct pbtrace_writer *w, struct pbt_chunk *chunk, u8 *pos)
{
	w->last = chunk;
	w->pos = pos;
	w->limit = chunk->data + w->ring->chunk_size - PB_SLACK;
}

static void publish_run(struct pbtrace_writer *w)
{
	const struct pbtrace_source *source = w->instance->source;

	if (!w->first)
		return;
	if (source->delete_incremental)
		source->delete_incremental(w);
	w->last->size = w->pos - w->last->data;
	w->first->events = w->events - w->published_events;
	w->published_events = w->events;
	pbt_ring_publish(w->ring, w->first);

	WRITE_ONCE(w->first, NULL);
	w->pos = NULL;
	w->limit = NULL;
}

static bool begin_run(struct pbtrace_writer *w)
{
	struct pbt_chunk *chunk = pbt_ring_take(w->ring);
	const char *source = w->instance->source->name;
	u8 *body, *p;

	if (!chunk) {
		/* What is dropped may be a thread's name, which no counter of events notices. */
		pbt_note_lossy(session_of(w));
		return false;
	}
	body = pb_open(chunk->data, PF_TRACE_PACKET, 1);
	p = pb_put_uint(body, PF_PACKET_SEQUENCE_ID, w->sequence);
	p = pb_put_uint(p, PF_PACKET_SEQUENCE_FLAGS, PF_STATE_CLEARED);
	p = pb_put_bytes(p, PBTRACE_PACKET_SOURCE, source, strlen(source));
	pb_close(body, p, 1);

	WRITE_ONCE(w->first, chunk);
	write_to(w, chunk, pbt_report_loss(session_of(w), w->cpu, w->sequence, p, &chunk->lost));
	return true;
}

static bool change_chunk(struct pbtrace_writer *w, bool wanted)
{
	const struct pbtrace_source *source = w->instance->source;
	unsigned long flags;
	bool begun;

	if (!pbt_ring_enter(w->ring, &flags))
		return false;
	publish_run(w);
	begun = wanted && begin_run(w);
	pbt_ring_leave(w->ring, flags);

	if (begun) {
		WRITE_ONCE(w->owes_packets, false);
		pbt_intern_reset(w);
		if (source->create_incremental)
			source->create_incremental(w);
	}
	return begun;
}

/* Publishes what the writer holds and gives it an empty chunk. */
bool pbt_writer_refill(struct pbtrace_writer *w)
{
	return change_chunk(w, READ_ONCE(pbt_instance(w->instance)->running));
}

/* False if the ring is busy. The next event then finds no room, and tries again. */
bool pbt_writer_publish(struct pbtrace_writer *w)
{
	change_chunk(w, false);
	w->limit = NULL;
	return !w->first;
}

/* Lets the current event go on in one more chunk. */
bool pbt_writer_extend(struct pbtrace_writer *w)
{
	struct pbt_chunk *chunk;
	unsigned long flags;

	if (!pbt_ring_enter(w->ring, &flags))
		return false;
	chunk = pbt_ring_take(w->ring);
	pbt_ring_leave(w->ring, flags);
	if (!chunk)
		return false;

	w->event_chunk = w->event_chunk ?: w->last;
	w->last->size = w->pos - w->last->data;
	w->last->next = chunk;
	write_to(w, chunk, chunk->data);
	return true;
}

/* Takes back all of the current event. */
void pbt_writer_rewind(struct pbtrace_writer *w)
{
	struct pbt_chunk *chunk = w->event_chunk ?: w->last;
	unsigned long flags;

	/* Whoever could enter the ring to extend the run can enter it now. */
	if (chunk->next && !WARN_ON_ONCE(!pbt_ring_enter(w->ring, &flags))) {
		pbt_ring_give_back(w->ring, chunk->next);
		pbt_ring_leave(w->ring, flags);
	}
	chunk->next = NULL;
	write_to(w, chunk, w->event_start);
}

/*
 * Whether a chunk must name its threads and their processes itself. It need not
 * if one file gets a list of the processes and then every birth and rename.
 */
bool pbt_writer_stands_alone(const struct pbtrace_writer *w)
{
	struct pbt_session *session = session_of(w);

	return !READ_ONCE(session->one_file) || READ_ONCE(session->overwrite) ||
	       READ_ONCE(session->lossy);
}

static bool owes_report(const struct pbtrace_writer *w)
{
	return READ_ONCE(w->owes_packets) || pbt_loss_unreported(session_of(w), w->cpu);
}

/* From any CPU. */
bool pbt_writer_pending(const struct pbtrace_writer *w)
{
	return READ_ONCE(w->first) || READ_ONCE(w->busy) || owes_report(w);
}

/* On the writer's CPU, or while that is down. False if it interrupted the writer. */
bool pbt_writer_flush(struct pbtrace_writer *w)
{
	bool done;

	if (!pbt_writer_claim(w))
		return false;
	if (owes_report(w))
		change_chunk(w, true);
	done = pbt_writer_publish(w);
	pbt_writer_release(w);
	return done;
}

static struct pbtrace_writer *writer_create(struct pbt_instance *instance, unsigned int cpu)
{
	const struct pbtrace_source *source = instance->public.source;
	size_t size = ALIGN(sizeof(struct pbtrace_writer) + source->state_size, SMP_CACHE_BYTES);
	unsigned int slots = source->intern_slots ?: PBT_INTERN_SLOTS;
	struct pbtrace_writer *w;

	w = kvzalloc_node(size + slots * sizeof(*w->interned), GFP_KERNEL, cpu_to_node(cpu));
	if (!w)
		return NULL;
	w->instance = &instance->public;
	w->cpu = cpu;
	w->sequence = atomic_inc_return(&instance->session->last_sequence);
	w->ring = pbt_session_ring(instance->session, cpu);
	w->wanted = FIRST_WANTED;
	w->interned = (void *)w + size;
	w->intern_mask = slots - 1;
	return w;
}

static int create_state(struct pbtrace_writer *w)
{
	const struct pbtrace_source *source = w->instance->source;

	return source->create_state ? source->create_state(w) : 0;
}

/* A CPU's writers for every nesting level, outermost first. */
struct pbtrace_writer *pbt_writers_create(struct pbt_instance *instance, unsigned int cpu)
{
	struct pbtrace_writer *nested = NULL;

	for (int level = PBT_NESTING_MAX - 1; level >= 0; level--) {
		struct pbtrace_writer *w = writer_create(instance, cpu);
		int err = -ENOMEM;

		if (w) {
			w->level = level;
			w->nested = nested;
			err = create_state(w);
		}
		if (err) {
			kvfree(w);
			pbt_writers_destroy(nested);
			return ERR_PTR(err);
		}
		nested = w;
	}
	return nested;
}

void pbt_writers_destroy(struct pbtrace_writer *w)
{
	while (w) {
		struct pbtrace_writer *nested = w->nested;

		if (w->instance->source->delete_state)
			w->instance->source->delete_state(w);
		kvfree(w);
		w = nested;
	}
}
