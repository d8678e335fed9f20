// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "common/message.h"
#include "common/units.h"
#include "record/rings.h"

/* The share of a ring that rings_borrow() copies, which is its lead over the writers. */
#define LEAD_DIVISOR	16
/* A lead that writers use up faster than this could be gone before anyone notices. */
#define LEAD_MIN_NS	(100 * NSEC_PER_MSEC)

#define load(word) __atomic_load_n(&(word), __ATOMIC_RELAXED)

static bool before(uint64_t a, uint64_t b)
{
	return (int64_t)(a - b) < 0;
}

static uint64_t ring_head(const struct pbtrace_ring *shared)
{
	/* ring_head:A, pairs with publish:A. */
	return __atomic_load_n(&shared->head, __ATOMIC_ACQUIRE);
}

/* Whether what has been read of the chunk at @position was still that chunk. */
static bool ring_intact(const struct pbtrace_ring *shared, uint64_t position)
{
	/* ring_intact:A, those reads before the tail. Pairs with retire:A. */
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	return !before(position, load(shared->tail));
}

static void note_overwritten(struct ring *ring)
{
	ring->overwritten = load(ring->shared->overwritten);
	ring->overwritten_ns = load(ring->shared->overwritten_ns);
}

static void start_at_oldest(struct ring *ring)
{
	uint64_t tail = load(ring->shared->tail), released = load(ring->shared->released);

	ring->next = before(tail, released) ? released : tail;
	/* oldest:A, the totals are no older than the tail. Pairs with retire:B. */
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	note_overwritten(ring);
}

static struct chunk chunk_at(const struct rings *rings, unsigned int cpu, uint64_t position)
{
	const struct pbtrace_ring *shared = rings->of[cpu].shared;
	const struct pbtrace_chunk *chunk = &shared->chunks[position & shared->mask];

	return (struct chunk){
		.data = (const char *)shared + load(chunk->offset),
		.size = load(chunk->size),
		.events = load(chunk->events),
		.lost = load(chunk->lost),
		.continuation = load(chunk->flags) & PBTRACE_CHUNK_CONTINUATION,
		.cpu = cpu,
		.position = position,
	};
}

void rings_init(struct rings *rings, struct session *session)
{
	*rings = (struct rings){ .session = session, .nr_cpus = session->status.nr_cpus };
	rings->of = must(calloc(rings->nr_cpus, sizeof(*rings->of)));
}

/* Rings appear when the first event is enabled, and when a CPU comes online. */
static void map_new_rings(struct rings *rings)
{
	const struct pbtrace_status *status = &rings->session->status;

	session_refresh(rings->session);
	for (unsigned int cpu = 0; cpu < rings->nr_cpus; cpu++) {
		void *shared;

		if (rings->of[cpu].shared || rings->nr_mapped >= status->nr_rings)
			continue;
		shared = mmap(NULL, status->ring_size, PROT_READ, MAP_SHARED, rings->session->fd,
			      PBTRACE_RING_OFFSET(cpu));
		if (shared == MAP_FAILED && errno != ENXIO)
			die("cannot map the buffer of CPU %u: %m", cpu);
		if (shared == MAP_FAILED)
			continue;
		rings->of[cpu].shared = shared;
		rings->nr_mapped++;
		rings->chunk_size = status->chunk_size;
	}
}

#define for_each_ring(ring, rings)							\
	for (struct ring *ring = (rings)->of; ring < (rings)->of + (rings)->nr_cpus; ring++) \
		if (ring->shared)

void rings_begin_pass(struct rings *rings)
{
	map_new_rings(rings);
	for_each_ring(ring, rings) {
		if (!ring->started)
			start_at_oldest(ring);
		ring->started = true;
		ring->end = ring_head(ring->shared);
	}
}

static uint64_t lost_on(struct rings *rings, unsigned int cpu)
{
	struct pbtrace_cpu lost = { cpu };

	/* A number that is no possible CPU is refused, and has lost nothing. */
	if (rings->session->status.lost)
		ioctl(rings->session->fd, PBTRACE_LOST, &lost);
	return lost.value;
}

void rings_consume(struct rings *rings)
{
	session_consume(rings->session);
	rings_begin_pass(rings);
	for_each_ring(ring, rings)
		ring->lost_known = lost_on(rings, ring - rings->of);
}

/*
 * After the last pass: the losses that no chunk will ever tell of, because the
 * CPU got no memory or the session was deleted while its ring was full.
 */
uint64_t rings_untold_loss(struct rings *rings, unsigned int cpu)
{
	const struct ring *ring = &rings->of[cpu];
	uint64_t lost;

	if (ring->shared && session_has(rings->session, PBTRACE_STATUS_ENABLED))
		return 0;
	lost = lost_on(rings, cpu);
	return lost > ring->lost_known ? lost - ring->lost_known : 0;
}

/* The next batch of the pass, from the CPUs in turn; 0 at its end. */
size_t rings_take(struct rings *rings, struct chunk *batch, size_t max_bytes)
{
	size_t count = 0, bytes = 0;

	for (unsigned int i = 0; i < rings->nr_cpus; i++) {
		unsigned int cpu = rings->turn++ % rings->nr_cpus;

		for (struct ring *ring = &rings->of[cpu]; ring->next != ring->end; ring->next++) {
			struct chunk chunk = chunk_at(rings, cpu, ring->next);

			if (ends_batch(&chunk, count, bytes, max_bytes))
				return count;
			batch[count++] = chunk;
			bytes += chunk.size;
		}
	}
	return count;
}

/* Hands back what rings_take() gave, in the same order. */
void rings_release(struct rings *rings, const struct chunk *chunks, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct pbtrace_cpu release = { chunks[i].cpu, 0, chunks[i].position + 1 };

		rings->of[release.cpu].lost_known += chunks[i].lost;
		if (i + 1 == count || chunks[i + 1].cpu != release.cpu)
			session_call(rings->session, PBTRACE_RELEASE, &release);
	}
}

/*
 * Newest first, so that a writer which catches up with us only shortens the past.
 * With @needs_all that would open a gap after an earlier copy, so we take nothing.
 */
static void copy_ring(struct rings *rings, struct ring *ring, struct rings_copy *copy, char **room,
		      bool needs_all)
{
	size_t total = ring->end - ring->next, first = total;
	struct chunk *chunks = copy->chunks + copy->count;

	for (; first; first--) {
		uint64_t position = ring->next + first - 1;
		struct chunk chunk = chunk_at(rings, ring - rings->of, position);

		if (before(position, ring->borrowed)) {
			chunk.data = memcpy(*room, chunk.data, chunk.size);
			*room += chunk.size;
		}
		if (!ring_intact(ring->shared, position)) {
			if (needs_all)
				return;
			note_overwritten(ring);
			break;
		}
		chunks[first - 1] = chunk;
	}
	while (first < total && chunks[first].continuation)
		first++;
	memmove(chunks, chunks + first, (total - first) * sizeof(*chunks));
	copy->count += total - first;
}

static void copy_pass(struct rings *rings, struct rings_copy *copy, bool needs_all)
{
	size_t total = 0, copied = 0;
	char *room;

	for_each_ring(ring, rings) {
		total += ring->end - ring->next;
		copied += ring->borrowed - ring->next;
	}
	*copy = (struct rings_copy){ .size = copied * rings->chunk_size + 1 };
	copy->chunks = must(calloc(total + 1, sizeof(*copy->chunks)));
	copy->memory = mmap(NULL, copy->size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (copy->memory == MAP_FAILED)
		die("no memory for a copy of the buffers: %m");
	madvise(copy->memory, copy->size, MADV_HUGEPAGE);

	room = copy->memory;
	for_each_ring(ring, rings)
		copy_ring(rings, ring, copy, &room, needs_all);
}

static void cover_up_to(struct ring *ring, uint64_t end)
{
	start_at_oldest(ring);
	/* After being held up for a whole lap, what is there now is better than nothing. */
	ring->end = before(ring->next, end) ? end : ring_head(ring->shared);
	ring->borrowed = ring->end;
}

static void cover_all(struct rings *rings)
{
	map_new_rings(rings);
	for_each_ring(ring, rings)
		cover_up_to(ring, ring_head(ring->shared));
}

void rings_copy(struct rings *rings, struct rings_copy *copy)
{
	cover_all(rings);
	copy_pass(rings, copy, false);
}

void rings_copy_newer(struct rings *rings, struct rings_copy *copy)
{
	for_each_ring(ring, rings) {
		ring->next = ring->end;
		ring->end = ring_head(ring->shared);
		if (!ring_intact(ring->shared, ring->next))
			ring->end = ring->next;
		ring->borrowed = ring->end;
	}
	copy_pass(rings, copy, true);
}

/* Whether its newest @count chunks were filled within LEAD_MIN_NS of now. */
static bool is_busy(const struct rings *rings, const struct ring *ring, uint64_t count)
{
	const struct pbtrace_ring *shared = ring->shared;
	uint64_t since_ns = load(shared->chunks[(ring->end - count - 1) & shared->mask].end_ns);

	return since_ns + LEAD_MIN_NS > rings->session->status.boot_ns;
}

void rings_borrow(struct rings *rings, struct rings_copy *copy)
{
	cover_all(rings);
	for_each_ring(ring, rings) {
		uint64_t lead = (ring->end - ring->next) / LEAD_DIVISOR;

		if (lead > 1 && !is_busy(rings, ring, lead))
			ring->borrowed = ring->next + lead;
	}
	copy_pass(rings, copy, false);
}

bool rings_loan_intact(const struct rings *rings)
{
	for_each_ring(ring, rings)
		if (ring->borrowed != ring->end && !ring_intact(ring->shared, ring->borrowed))
			return false;
	return true;
}

bool rings_loan_endangered(const struct rings *rings)
{
	for_each_ring(ring, rings)
		if (ring->borrowed != ring->end &&
		    !ring_intact(ring->shared, ring->next + (ring->borrowed - ring->next) / 2))
			return true;
	return false;
}

void rings_copy_loan(struct rings *rings, struct rings_copy *copy)
{
	for_each_ring(ring, rings)
		cover_up_to(ring, ring->end);
	copy_pass(rings, copy, false);
}

void rings_copy_free(struct rings_copy *copy)
{
	if (copy->memory)
		munmap(copy->memory, copy->size);
	free(copy->chunks);
}
