/* SPDX-License-Identifier: GPL-2.0 */
/* Each sequence's defaults, and the names that it has interned for track events. */
#ifndef PBTRACE_READ_SEQUENCE_H
#define PBTRACE_READ_SEQUENCE_H

#include <pbtrace/abi.h>

#include "common/map.h"
#include "read/base/pool.h"
#include "read/trace/wire.h"

struct sequence {
	struct pool pool;
	struct map names[PF_INTERNED_ARG_NAMES + 1];	/* by table */
	uint64_t default_track;
	uint32_t default_clock;
	char source[PBTRACE_NAME_MAX];			/* its data source, or empty */
};

struct sequences {
	struct map by_id;
	size_t size;
};

/* The result is valid until the next call with @sequences. */
struct sequence *sequence_of(struct sequences *sequences, uint32_t id);

void sequence_clear(struct sequences *sequences, uint32_t id);
void sequence_set_defaults(struct sequences *sequences, uint32_t id, struct pb_span defaults);
void sequence_set_source(struct sequences *sequences, uint32_t id, struct text name);
void sequence_define(struct sequences *sequences, uint32_t id, struct pb_span interned);
void sequences_free(struct sequences *sequences);

/* Empty if undefined. */
static inline struct text sequence_name(const struct sequence *sequence, int table, uint64_t iid)
{
	return text_of(map_get(&sequence->names[table], iid) ?: "");
}

#endif
