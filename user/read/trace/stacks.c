// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "common/message.h"
#include "read/trace/stacks.h"

void stacks_fill_in(struct stacks *stacks, struct event *sample)
{
	uint64_t offset = event_number(sample, SAMPLE_STACK_OFFSET);
	uint64_t size = event_number(sample, SAMPLE_STACK_SIZE);
	uint64_t end = spool_size(&stacks->spool);

	sample->present &= ~(1U << SAMPLE_STACK_OFFSET | 1U << SAMPLE_STACK_SIZE);
	/* A crafted event can pass for a sample, by a collision of signatures in draft.c. */
	if (!size || offset > end || size > end - offset)
		return;
	if (size > stacks->capacity) {
		stacks->capacity = size;
		stacks->text = must(realloc(stacks->text, size));
	}
	spool_read(&stacks->spool, offset, stacks->text, size);
	event_set_text(sample, SAMPLE_STACK, (struct text){ stacks->text, size });
}

void stacks_free(struct stacks *stacks)
{
	spool_free(&stacks->spool);
	free(stacks->text);
}
