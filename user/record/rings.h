/* SPDX-License-Identifier: GPL-2.0 */
/* The reader's side of the rings. Documentation/ring.md has the protocol. */
#ifndef PBTRACE_RINGS_H
#define PBTRACE_RINGS_H

#include "record/chunk.h"
#include "record/session.h"

struct ring {
	const struct pbtrace_ring *shared;	/* NULL while the CPU has none */
	uint64_t next, end;			/* what the current pass has left to read */
	uint64_t borrowed;			/* from here on, a copy points into the ring */
	uint64_t overwritten, overwritten_ns;	/* before the first chunk that was read */
	uint64_t lost_known;			/* before we came, and told of since */
	bool started;
};

struct rings {
	struct session *session;
	unsigned int nr_cpus, nr_mapped;
	unsigned int turn;
	uint32_t chunk_size;
	struct ring *of;
};

void rings_init(struct rings *rings, struct session *session);

/* For the consumer: a pass covers what was published when it began. */
void rings_consume(struct rings *rings);
void rings_begin_pass(struct rings *rings);
size_t rings_take(struct rings *rings, struct chunk *batch, size_t max_bytes);
void rings_release(struct rings *rings, const struct chunk *chunks, size_t count);
uint64_t rings_untold_loss(struct rings *rings, unsigned int cpu);

/* For anyone: a private copy of all that the rings hold, which writers never wait for. */
struct rings_copy {
	void *memory;
	size_t size, count;
	struct chunk *chunks;
};

void rings_copy(struct rings *rings, struct rings_copy *copy);
/* What has been published since the last copy. */
void rings_copy_newer(struct rings *rings, struct rings_copy *copy);
void rings_copy_free(struct rings_copy *copy);

/*
 * As rings_copy(), but where a ring is not busy, all except its oldest chunks stay
 * in it. What has been read of those is right if rings_loan_intact() says so afterwards.
 */
void rings_borrow(struct rings *rings, struct rings_copy *copy);
bool rings_loan_intact(const struct rings *rings);
/* Some writer is halfway through the oldest chunks. */
bool rings_loan_endangered(const struct rings *rings);
/* What is left of the chunks that rings_borrow() found. */
void rings_copy_loan(struct rings *rings, struct rings_copy *copy);

#endif
