// SPDX-License-Identifier: GPL-2.0
/*
 * A CPU's pool of chunks, and the queue of those that are published.
 *
 * Writers take chunks and publish them in any order, so a quiet writer holds
 * up nobody, and publishing cannot fail. Only taking can.
 *
 * Barrier pairs, argued in Documentation/ring.md:
 *   publish:A -> ring_head:A (tool)	a chunk is complete before it is read
 *   release:A -> take:A		it is read before it is reused
 *   retire:A  -> ring_intact:A (tool)	a snapshot learns that it was reused
 */
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "compat.h"
#include "core/clock.h"
#include "core/ring.h"
#include "core/session.h"

/* Every ring wraps its positions within its first chunks, not after centuries. */
#define FIRST_POSITION ((u64)-4)

/* Fail, rather than have something killed to make room. */
#define GFP_RING (GFP_KERNEL | __GFP_RETRY_MAYFAIL | __GFP_NOWARN | __GFP_ZERO)

/* The kernel's own record of a published chunk. */
struct pbt_slot {
	struct pbt_chunk *chunk;
	u64 end_ns;
	bool continues;		/* it is not the first of its run */
};

static bool position_before(u64 a, u64 b)
{
	return (s64)(a - b) < 0;
}

static size_t header_size(u32 nr_chunks)
{
	return PAGE_ALIGN(sizeof(struct pbtrace_ring) +
			  roundup_pow_of_two(nr_chunks) * sizeof(struct pbtrace_chunk));
}

size_t pbt_ring_size(u32 chunk_size, u32 nr_chunks)
{
	return PAGE_ALIGN(header_size(nr_chunks) + (size_t)chunk_size * nr_chunks);
}

static void wake_reader(struct irq_work *work)
{
	wake_up_all(&container_of(work, struct pbt_ring, wakeup)->session->wait);
}

static bool allocate_pages(struct pbt_ring *ring, int node)
{
	unsigned long wanted = pbt_ring_size(ring->chunk_size, ring->nr_chunks) >> PAGE_SHIFT;

	ring->slots = kvmalloc_node((ring->mask + 1) * sizeof(*ring->slots), GFP_RING, node);
	ring->pages = kvmalloc_node(wanted * sizeof(*ring->pages), GFP_RING, node);
	if (!ring->slots || !ring->pages)
		return false;
	for (; ring->nr_pages < wanted; ring->nr_pages++) {
		ring->pages[ring->nr_pages] = alloc_pages_node(node, GFP_RING, 0);
		if (!ring->pages[ring->nr_pages])
			return false;
		cond_resched();
	}
	ring->shared = vmap(ring->pages, ring->nr_pages, VM_MAP, PAGE_KERNEL);
	return ring->shared;
}

struct pbt_ring *pbt_ring_create(struct pbt_session *session, unsigned int cpu)
{
	int node = cpu_to_node(cpu);
	struct pbt_ring *ring;
	u8 *data;

	ring = kvmalloc_node(struct_size(ring, chunks, session->nr_chunks), GFP_RING, node);
	if (!ring)
		return NULL;
	ring->session = session;
	ring->cpu = cpu;
	ring->chunk_size = session->chunk_size;
	ring->nr_chunks = session->nr_chunks;
	ring->mask = roundup_pow_of_two(ring->nr_chunks) - 1;
	init_irq_work(&ring->wakeup, wake_reader);
	if (!allocate_pages(ring, node)) {
		pbt_ring_destroy(ring);
		return NULL;
	}

	data = (u8 *)ring->shared + header_size(ring->nr_chunks);
	for (u32 i = ring->nr_chunks; i--;) {
		ring->chunks[i].data = data + (size_t)i * ring->chunk_size;
		pbt_ring_give_back(ring, &ring->chunks[i]);
	}
	ring->head = FIRST_POSITION;
	ring->tail = FIRST_POSITION;
	ring->released = FIRST_POSITION;
	ring->stalled_at = FIRST_POSITION - 1;
	*ring->shared = (struct pbtrace_ring){
		.head = ring->head, .tail = ring->tail, .released = ring->released,
		.mask = ring->mask,
	};
	return ring;
}

void pbt_ring_destroy(struct pbt_ring *ring)
{
	irq_work_sync(&ring->wakeup);
	vunmap(ring->shared);
	while (ring->nr_pages) {
		put_page(ring->pages[--ring->nr_pages]);
		cond_resched();
	}
	kvfree(ring->pages);
	kvfree(ring->slots);
	kvfree(ring);
}

/*
 * Masks interrupts, once a chunk. Fails for an NMI or a tracepoint that lands
 * inside, whose event is then dropped and counted.
 */
bool pbt_ring_enter(struct pbt_ring *ring, unsigned long *flags)
{
	raw_local_irq_save(*flags);
	if (READ_ONCE(ring->entered)) {
		raw_local_irq_restore(*flags);
		return false;
	}
	WRITE_ONCE(ring->entered, true);
	barrier();
	return true;
}

/* Waking fires tracepoints, whose writers may need the ring, so it comes last. */
void pbt_ring_leave(struct pbt_ring *ring, unsigned long flags)
{
	bool wake = ring->wake;

	ring->wake = false;
	barrier();
	WRITE_ONCE(ring->entered, false);
	if (wake)
		pbt_wake_later(&ring->wakeup);
	raw_local_irq_restore(flags);
}

static struct pbt_slot *slot_at(const struct pbt_ring *ring, u64 position)
{
	return &ring->slots[position & ring->mask];
}

void pbt_ring_give_back(struct pbt_ring *ring, struct pbt_chunk *run)
{
	while (run) {
		struct pbt_chunk *next = run->next;

		run->next = ring->free;
		ring->free = run;
		ring->nr_free++;
		run = next;
	}
}

/* Frees the oldest run. Its chunks go together, since none can be read alone. */
static void retire_oldest(struct pbt_ring *ring, bool unread)
{
	struct pbt_slot *slot = slot_at(ring, ring->tail);
	u64 tail = ring->tail;

	for (struct pbt_chunk *chunk = slot->chunk; chunk; chunk = chunk->next)
		tail++;
	if (unread) {
		WRITE_ONCE(ring->overwritten, ring->overwritten + slot->chunk->events);
		WRITE_ONCE(ring->shared->overwritten, ring->overwritten);
		WRITE_ONCE(ring->shared->overwritten_ns, slot->end_ns);
	}
	WRITE_ONCE(ring->tail, tail);
	/* retire:B, the totals before the tail. Pairs with oldest:A. */
	smp_store_release(&ring->shared->tail, tail);
	smp_wmb(); /* retire:A, the tail before any new contents. Pairs with ring_intact:A. */
	pbt_ring_give_back(ring, slot->chunk);
}

static bool trigger_protects(const struct pbt_ring *ring, u64 position)
{
	return !position_before(position, ring->keep_from) ||
	       slot_at(ring, position)->end_ns >= ring->session->trigger.since_ns;
}

/*
 * A trigger keeps its own moment and half a ring of what led up to it. The
 * reader is called while an eighth of the ring is left for new events.
 */
static bool trigger_protects_oldest(struct pbt_ring *ring)
{
	struct pbt_trigger *trigger = &ring->session->trigger;
	u32 margin = ring->nr_chunks / 8;

	if (!pbt_trigger_fired(trigger))
		return false;
	if (ring->keep_for != READ_ONCE(trigger->count)) {
		ring->keep_for = READ_ONCE(trigger->count);
		ring->keep_from = ring->head - ring->nr_chunks / 2;
	}
	if (ring->nr_free <= margin && !READ_ONCE(trigger->crowded) &&
	    trigger_protects(ring, ring->tail + margin - ring->nr_free)) {
		WRITE_ONCE(trigger->crowded, true);
		ring->wake = true;
	}
	return trigger_protects(ring, ring->tail);
}

struct pbt_chunk *pbt_ring_take(struct pbt_ring *ring)
{
	/* take:A, pairs with release:A. */
	u64 released = smp_load_acquire(&ring->released);
	struct pbt_chunk *chunk;

	/* A chunk that was just read is likelier to be in the cache than an unused one. */
	if (position_before(ring->tail, released))
		retire_oldest(ring, false);
	else if (READ_ONCE(ring->session->overwrite) && ring->tail != ring->head &&
		 !trigger_protects_oldest(ring) && !ring->free)
		retire_oldest(ring, true);

	chunk = ring->free;
	if (chunk) {
		ring->free = chunk->next;
		ring->nr_free--;
		*chunk = (struct pbt_chunk){ .data = chunk->data };
	}
	return chunk;
}

void pbt_ring_publish(struct pbt_ring *ring, struct pbt_chunk *run)
{
	u64 head = ring->head, now = pbt_now();

	for (struct pbt_chunk *chunk = run; chunk; chunk = chunk->next, head++) {
		*slot_at(ring, head) = (struct pbt_slot){ chunk, now, chunk != run };
		ring->shared->chunks[head & ring->mask] = (struct pbtrace_chunk){
			.offset = chunk->data - (u8 *)ring->shared,
			.end_ns = now,
			.size = chunk->size,
			.lost = chunk->lost,
			.events = chunk->events,
			.flags = chunk == run ? 0 : PBTRACE_CHUNK_CONTINUATION,
		};
	}
	/* publish:B, the slots before the head. Pairs with splits_run:A. */
	smp_store_release(&ring->head, head);
	/* publish:A, the chunks and their descriptors before the head. Pairs with ring_head:A. */
	smp_store_release(&ring->shared->head, head);
	if (READ_ONCE(ring->session->consumer) && pbt_ring_wants_reader(ring))
		ring->wake = true;
}

/* How much writers could take now without overwriting. An estimate. */
size_t pbt_ring_room(const struct pbt_ring *ring)
{
	s64 reusable = READ_ONCE(ring->released) - READ_ONCE(ring->tail);

	return (READ_ONCE(ring->nr_free) + max(reusable, 0LL)) * ring->chunk_size;
}

u64 pbt_ring_unread(const struct pbt_ring *ring)
{
	u64 released = READ_ONCE(ring->released), tail = READ_ONCE(ring->tail);

	return READ_ONCE(ring->head) - (position_before(released, tail) ? tail : released);
}

bool pbt_ring_wants_reader(const struct pbt_ring *ring)
{
	return pbt_ring_unread(ring) >= (READ_ONCE(ring->urgent) ? 1 : ring->nr_chunks / 4);
}

/* While there is a consumer, the slots from @released and the tail up to the head stay. */
static bool splits_run(const struct pbt_ring *ring, u64 position)
{
	/* splits_run:A, pairs with publish:B. */
	return position != smp_load_acquire(&ring->head) &&
	       position_before(READ_ONCE(ring->tail), position) &&
	       slot_at(ring, position)->continues;
}

/* The caller serializes. The next consumer starts at @position, so that must begin a run. */
int pbt_ring_release(struct pbt_ring *ring, u64 position)
{
	u64 released = ring->released;

	if (position - released > READ_ONCE(ring->head) - released || splits_run(ring, position))
		return -EINVAL;
	WRITE_ONCE(ring->urgent, false);
	WRITE_ONCE(ring->shared->released, position);
	/* release:A, the reader's loads before the chunks are reused. Pairs with take:A. */
	smp_store_release(&ring->released, position);
	return 0;
}

int pbt_ring_map(struct pbt_ring *ring, struct vm_area_struct *vma)
{
	unsigned long count = vma_pages(vma);

	if (vma->vm_flags & (VM_WRITE | VM_EXEC))
		return -EPERM;
	if (count > ring->nr_pages)
		return -EINVAL;
	/* Without VM_MAYWRITE, neither mprotect() nor ptrace can ever write here. */
	pbt_vm_flags_mod(vma, VM_DONTEXPAND | VM_DONTDUMP | VM_DONTCOPY, VM_MAYWRITE | VM_MAYEXEC);
	return vm_insert_pages(vma, vma->vm_start, ring->pages, &count);
}
