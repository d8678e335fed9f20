/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBTRACE_CHUNK_H
#define PBTRACE_CHUNK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What is handled at once. Past half of this, a batch takes only the rest of a run. */
#define BATCH_CHUNKS 512

struct chunk {
	const void *data;
	uint32_t size, events, cpu;
	bool continuation;	/* it belongs to the run of the chunk before */
	uint64_t lost;
	uint64_t position;	/* in its ring */
};

static inline size_t total_size(const struct chunk *chunks, size_t count)
{
	size_t size = 0;

	for (size_t i = 0; i < count; i++)
		size += chunks[i].size;
	return size;
}

/* Whether @next is too much for a batch that has @count chunks and @bytes. Runs stay whole. */
static inline bool ends_batch(const struct chunk *next, size_t count, size_t bytes,
			      uint64_t max_bytes)
{
	return count && !next->continuation && (bytes >= max_bytes || count > BATCH_CHUNKS / 2);
}

/* How many of @chunks make the first batch. */
static inline size_t first_batch(const struct chunk *chunks, size_t total, uint64_t max_bytes)
{
	size_t count = 0, bytes = 0;

	while (count < total && !ends_batch(&chunks[count], count, bytes, max_bytes))
		bytes += chunks[count++].size;
	return count;
}

#endif
