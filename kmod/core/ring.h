/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBT_RING_H
#define PBT_RING_H

#include <pbtrace/source.h>

#include "core/wake.h"

struct vm_area_struct;

struct pbt_chunk {
	struct pbt_chunk *next;
	u8 *data;
	u32 size;
	u32 events;
	u64 lost;
};

/* One CPU's chunks. Each is free, with a writer, or published. */
struct pbt_ring {
	struct pbt_session *session;
	struct pbtrace_ring *shared;	/* mapped read-only; the kernel never reads it */
	u32 chunk_size, nr_chunks, mask;

	/* Only the CPU itself, between pbt_ring_enter() and pbt_ring_leave(). */
	bool entered;
	bool wake;			/* the reader, on leaving */
	struct pbt_chunk *free;
	u32 nr_free;
	u64 head, tail;
	struct pbt_slot *slots;
	u64 overwritten;
	u64 keep_from;			/* oldest position that trigger @keep_for protects */
	unsigned int keep_for;

	u64 released;			/* only the consumer writes it */
	u64 stalled_at;			/* @released, when a writer last waited in vain */
	bool urgent;			/* a writer wants the reader before the watermark */
	struct irq_work wakeup;

	struct pbt_ring *next;		/* until its session shows it to readers */
	unsigned int cpu;
	struct page **pages;
	unsigned long nr_pages;
	struct pbt_chunk chunks[];
};

size_t pbt_ring_size(u32 chunk_size, u32 nr_chunks);
struct pbt_ring *pbt_ring_create(struct pbt_session *session, unsigned int cpu);
void pbt_ring_destroy(struct pbt_ring *ring);

/* The writers' side. */
bool pbt_ring_enter(struct pbt_ring *ring, unsigned long *flags);
void pbt_ring_leave(struct pbt_ring *ring, unsigned long flags);
struct pbt_chunk *pbt_ring_take(struct pbt_ring *ring);
void pbt_ring_give_back(struct pbt_ring *ring, struct pbt_chunk *run);
void pbt_ring_publish(struct pbt_ring *ring, struct pbt_chunk *run);
size_t pbt_ring_room(const struct pbt_ring *ring);

/* The reader's side. */
int pbt_ring_map(struct pbt_ring *ring, struct vm_area_struct *vma);
u64 pbt_ring_unread(const struct pbt_ring *ring);
bool pbt_ring_wants_reader(const struct pbt_ring *ring);
int pbt_ring_release(struct pbt_ring *ring, u64 position);

#endif
