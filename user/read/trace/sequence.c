// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>

#include "common/message.h"
#include "read/trace/sequence.h"

/* Past this, all are forgotten. pbtrace defines again in each chunk what that chunk uses. */
#define SEQUENCES_MAX (16 << 20)

static void sequence_free(void *data)
{
	struct sequence *sequence = data;

	for (size_t table = 0; table < ARRAY_SIZE(sequence->names); table++)
		map_clear(&sequence->names[table], NULL);
	pool_free(&sequence->pool);
	free(sequence);
}

void sequences_free(struct sequences *sequences)
{
	map_clear(&sequences->by_id, sequence_free);
	sequences->size = 0;
}

static size_t sequence_size(const struct sequence *sequence)
{
	return 2 * sizeof(*sequence) + sequence->pool.size;
}

struct sequence *sequence_of(struct sequences *sequences, uint32_t id)
{
	struct sequence *sequence;

	if (sequences->size > SEQUENCES_MAX)
		sequences_free(sequences);
	sequence = map_get(&sequences->by_id, id);
	if (!sequence) {
		sequence = must(calloc(1, sizeof(*sequence)));
		map_put(&sequences->by_id, id, sequence);
		sequences->size += sequence_size(sequence);
	}
	return sequence;
}

void sequence_clear(struct sequences *sequences, uint32_t id)
{
	struct sequence *sequence = map_take(&sequences->by_id, id);

	if (!sequence)
		return;
	sequences->size -= sequence_size(sequence);
	sequence_free(sequence);
}

void sequence_set_defaults(struct sequences *sequences, uint32_t id, struct pb_span defaults)
{
	struct pb_span event = pb_find_field(defaults, PF_DEFAULTS_TRACK_EVENT).bytes;
	struct sequence *sequence = sequence_of(sequences, id);

	sequence->default_track = message_number(event, PF_TRACK_EVENT_TRACK);
	sequence->default_clock = message_number(defaults, PF_PACKET_CLOCK_ID);
}

void sequence_set_source(struct sequences *sequences, uint32_t id, struct text name)
{
	struct sequence *sequence = sequence_of(sequences, id);

	snprintf(sequence->source, sizeof(sequence->source), "%.*s", (int)name.size, name.data);
}

static void define_name(struct sequences *sequences, uint32_t id, const struct pb_field *entry)
{
	struct sequence *sequence = sequence_of(sequences, id);

	sequences->size -= sequence_size(sequence);
	map_put(&sequence->names[entry->number], message_number(entry->bytes, PF_ENTRY_IID),
		pool_name(&sequence->pool, message_text(entry->bytes, PF_ENTRY_TEXT)));
	sequences->size += sequence_size(sequence);
}

void sequence_define(struct sequences *sequences, uint32_t id, struct pb_span interned)
{
	struct pb_field entry;

	for_each_pb_field(entry, interned)
		if (entry.number <= PF_INTERNED_ARG_NAMES)
			define_name(sequences, id, &entry);
}
