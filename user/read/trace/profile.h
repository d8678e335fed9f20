/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What each sequence of stack samples defines. pbtrace defines a frame once in
 * a file, so frames are kept. It defines a stack again in each chunk that uses
 * it, and there is no end to new ones, so only the recent stacks are kept.
 */
#ifndef PBTRACE_READ_PROFILE_H
#define PBTRACE_READ_PROFILE_H

#include "common/map.h"
#include "read/base/spool.h"
#include "read/trace/wire.h"

/* Stands for a frame or a stack that the trace has not defined. */
#define UNDEFINED_NAME "[undefined]"

struct stack_place {
	uint64_t offset;
	size_t size;
};

struct profiles {
	struct spool *stack_spool;
	struct map by_sequence;
	size_t size;
	uint64_t nr_made;
	struct map recent_stacks;
	struct map older_stacks;
};

void profile_clear(struct profiles *profiles, uint32_t sequence);
void profile_set_defaults(struct profiles *profiles, uint32_t sequence, struct pb_span defaults);
void profile_define(struct profiles *profiles, uint32_t sequence, struct pb_span interned);

/* The name of its timebase, which in pbtrace's traces is that of the source. */
const char *profile_name(const struct profiles *profiles, uint32_t sequence);

/* NULL if undefined. The result is valid until the next call with @profiles. */
const struct stack_place *profile_stack(struct profiles *profiles, uint32_t sequence, uint64_t iid);

void profiles_free(struct profiles *profiles);

#endif
