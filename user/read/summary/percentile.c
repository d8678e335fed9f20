// SPDX-License-Identifier: GPL-2.0
/*
 * Each thread's exact 99th percentile, in memory that does not grow with the
 * number of wake-ups. The latencies go to a spool. Each pass over that settles
 * the next digit of every thread's answer, from the top.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "common/message.h"
#include "read/summary/summary.h"

#define LOG_BLOCK	(64 << 10)
#define COUNTERS_MAX	(1 << 21)

struct search {
	unsigned int digit_bits;
	unsigned int shift;	/* of the digit that this pass settles */
	uint64_t *counts;	/* by row and digit */
	uint64_t *ranks;	/* by row: among the values that start like its answer, from 1 */
};

void latency_log_add(struct summary *summary, const struct thread_row *row, uint64_t latency)
{
	uint8_t *p = spool_reserve(&summary->latency_log, 2 * PB_VARINT_MAX);

	spool_commit(&summary->latency_log, pb_put_varint(pb_put_varint(p, row->index), latency));
}

/* Returns the size of the whole entries in @block. */
static size_t count_block(const struct summary *summary, struct search *search,
			  struct pb_span block)
{
	struct pb_span rest = block;
	size_t used = 0;
	__u64 row, latency;

	while (pb_get_varint(&rest, &row) && pb_get_varint(&rest, &latency)) {
		/* p99_latency holds the digits settled so far. */
		uint64_t digit = (latency >> search->shift) -
				 (summary->rows[row]->p99_latency << search->digit_bits);

		if (!(digit >> search->digit_bits))
			search->counts[row << search->digit_bits | digit]++;
		used = rest.pos - block.pos;
	}
	return used;
}

static void count_digits(const struct summary *summary, struct search *search)
{
	uint64_t size = spool_size(&summary->latency_log);
	uint8_t block[LOG_BLOCK];

	memset(search->counts, 0, (summary->nr_rows << search->digit_bits) * sizeof(uint64_t));
	for (uint64_t done = 0; done < size;) {
		size_t length = MIN(size - done, sizeof(block));

		spool_read(&summary->latency_log, done, block, length);
		done += count_block(summary, search, (struct pb_span){ block, block + length });
	}
}

static void settle_digit(struct thread_row *row, struct search *search)
{
	const uint64_t *counts = &search->counts[(size_t)row->index << search->digit_bits];
	uint64_t *rank = &search->ranks[row->index];
	unsigned int digit = 0;

	while (*rank > counts[digit])
		*rank -= counts[digit++];
	row->p99_latency = row->p99_latency << search->digit_bits | digit;
}

void find_p99_latencies(struct summary *summary)
{
	struct search search = { .digit_bits = 12 };
	uint64_t worst = 1;

	if (!spool_size(&summary->latency_log))
		return;
	while (summary->nr_rows << search.digit_bits > COUNTERS_MAX)
		search.digit_bits--;
	search.counts = must(calloc(summary->nr_rows << search.digit_bits, sizeof(uint64_t)));
	search.ranks = must(calloc(summary->nr_rows, sizeof(uint64_t)));
	for (size_t i = 0; i < summary->nr_rows; i++) {
		search.ranks[i] = howmany(summary->rows[i]->latency.count * 99, 100);
		worst |= summary->rows[i]->latency.worst;
	}
	search.shift = roundup(64U - __builtin_clzll(worst), search.digit_bits);
	while (search.shift) {
		search.shift -= search.digit_bits;
		count_digits(summary, &search);
		for (size_t i = 0; i < summary->nr_rows; i++)
			settle_digit(summary->rows[i], &search);
	}
	free(search.counts);
	free(search.ranks);
}
