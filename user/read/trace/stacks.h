/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The stacks of a trace's samples, each as "outermost;...;innermost". The scan
 * spells a stack into a spool once, and its samples carry only its place there.
 */
#ifndef PBTRACE_READ_STACKS_H
#define PBTRACE_READ_STACKS_H

#include "read/base/spool.h"
#include "read/trace/event.h"

struct stacks {
	struct spool spool;
	char *text;	/* of the latest sample */
	size_t capacity;
};

/* Trades the place in @sample for the text, which is valid until the next call. */
void stacks_fill_in(struct stacks *stacks, struct event *sample);

void stacks_free(struct stacks *stacks);

#endif
