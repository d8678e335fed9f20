/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Bytes to append now and read back later. They stay in memory while they are
 * few, and then go to a nameless temporary file. All zeros is an empty spool.
 */
#ifndef PBTRACE_READ_SPOOL_H
#define PBTRACE_READ_SPOOL_H

#include <stddef.h>
#include <stdint.h>

struct spool {
	uint8_t *tail;	/* the bytes from @flushed on */
	size_t tail_size;
	size_t tail_capacity;
	uint64_t flushed;
	int fd;		/* open once anything is flushed */
};

static inline uint64_t spool_size(const struct spool *spool)
{
	return spool->flushed + spool->tail_size;
}

/* Room for up to @size bytes. spool_commit() keeps them as far as @end. */
uint8_t *spool_reserve(struct spool *spool, size_t size);

static inline void spool_commit(struct spool *spool, const uint8_t *end)
{
	spool->tail_size = end - spool->tail;
}

/* Returns the offset of the copy. */
uint64_t spool_append(struct spool *spool, const void *data, size_t size);
void spool_read(const struct spool *spool, uint64_t offset, void *to, size_t size);
void spool_free(struct spool *spool);

#endif
