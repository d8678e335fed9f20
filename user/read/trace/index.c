// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "read/base/pool.h"
#include "read/trace/index.h"

#ifndef BATCH_RUNS
#define BATCH_RUNS (1 << 17)
#endif

static int compare_runs(const void *left, const void *right)
{
	const struct run *a = left, *b = right;

	if (a->time != b->time)
		return a->time < b->time ? -1 : 1;
	return a->order < b->order ? -1 : a->order > b->order;
}

static void end_batch(struct run_index *index)
{
	size_t count = index->nr_unsorted;

	if (!count)
		return;
	qsort(index->unsorted, count, sizeof(struct run), compare_runs);
	index->batches = array_extend(index->batches, index->nr_batches, sizeof(*index->batches));
	index->batches[index->nr_batches++] = (struct run_batch){
		spool_append(&index->spool, index->unsorted, count * sizeof(struct run)), count
	};
	index->nr_unsorted = 0;
}

static void end_run(struct run_index *index, const struct run *run)
{
	if (!run->size)
		return;
	index->bytes += run->size;
	index->unsorted = array_extend(index->unsorted, index->nr_unsorted, sizeof(*run));
	index->unsorted[index->nr_unsorted++] = *run;
	if (index->nr_unsorted == BATCH_RUNS)
		end_batch(index);
}

void index_start_run(struct run_index *index, const struct run *piece)
{
	struct run *run = &index->growing[piece->spooled].run;

	end_run(index, run);
	*run = *piece;
	run->order = index->nr_runs++;
}

void index_finish(struct run_index *index)
{
	end_run(index, &index->growing[0].run);
	end_run(index, &index->growing[1].run);
	end_batch(index);
	free(index->unsorted);
	index->unsorted = NULL;
}

bool index_take(const struct run_index *index, struct run_batch *batch, struct run *run)
{
	if (!batch->count)
		return false;
	spool_read(&index->spool, batch->offset, run, sizeof(*run));
	batch->offset += sizeof(*run);
	batch->count--;
	return true;
}

void index_free(struct run_index *index)
{
	spool_free(&index->spool);
	free(index->batches);
	free(index->unsorted);
}
