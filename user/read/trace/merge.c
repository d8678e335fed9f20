// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/param.h>

#include "common/message.h"
#include "read/trace/compact.h"
#include "read/trace/reader.h"

#define MERGE_MEMORY_MAX (80 << 20)

struct cursor {
	enum { CURSOR_BATCH, CURSOR_EVENTS, CURSOR_COMPACT } kind;
	size_t memory;
	struct run run;		/* of a batch, its next */
	union {
		struct run_batch batch;
		struct {
			struct pb_span rest;
			struct envelope next;
		};
		struct compact compact;
	};
	uint8_t data[];
};

static bool is_before(const struct merge_entry *a, const struct merge_entry *b)
{
	return a->time < b->time || (a->time == b->time && a->order < b->order);
}

static void replace_top(struct merge *merge, struct merge_entry entry)
{
	struct merge_entry *heap = merge->heap;
	size_t at = 0, child;

	for (; (child = 2 * at + 1) < merge->count; at = child) {
		child += child + 1 < merge->count && is_before(&heap[child + 1], &heap[child]);
		if (!is_before(&heap[child], &entry))
			break;
		heap[at] = heap[child];
	}
	heap[at] = entry;
}

static void insert(struct merge *merge, struct merge_entry entry)
{
	size_t at = merge->count++;

	if (at == merge->capacity)
		merge->heap = array_extend(merge->heap, merge->capacity++, sizeof(entry));
	for (; at && is_before(&entry, &merge->heap[(at - 1) / 2]); at = (at - 1) / 2)
		merge->heap[at] = merge->heap[(at - 1) / 2];
	merge->heap[at] = entry;
}

static void cursor_free(struct merge *merge, struct cursor *cursor)
{
	merge->memory -= cursor->memory;
	if (cursor->kind == CURSOR_COMPACT)
		free(cursor->compact.comms);
	free(cursor);
}

/* Moves on to the cursor's next event or run, which is at TIME_MAX if there is none. */
PB_INLINE struct merge_entry cursor_advance(struct reader *reader, struct cursor *cursor)
{
	uint64_t time = TIME_MAX;
	struct pb_field field;

	if (cursor->kind == CURSOR_EVENTS) {
		if (pb_get_field(&cursor->rest, &field) &&
		    envelope_parse(field.bytes, &cursor->next))
			time = cursor->next.time;
	} else if (cursor->kind == CURSOR_COMPACT) {
		time = compact_time(&cursor->compact);
	} else if (index_take(&reader->index, &cursor->batch, &cursor->run)) {
		time = cursor->run.time;
	}
	return (struct merge_entry){ time, cursor->run.order, cursor };
}

static void advance_top(struct reader *reader)
{
	struct merge *merge = &reader->merge;
	struct merge_entry entry = cursor_advance(reader, merge->heap[0].cursor);

	if (entry.time == TIME_MAX) {
		cursor_free(merge, entry.cursor);
		entry = merge->heap[--merge->count];
	}
	replace_top(merge, entry);
}

static void add_cursor(struct reader *reader, struct cursor *cursor)
{
	struct merge_entry entry = cursor_advance(reader, cursor);

	if (entry.time == TIME_MAX)
		cursor_free(&reader->merge, cursor);
	else
		insert(&reader->merge, entry);
}

static void charge(struct reader *reader, struct cursor *cursor, size_t size)
{
	cursor->memory += size;
	reader->merge.memory += size;
	if (reader->merge.memory > MERGE_MEMORY_MAX)
		die("%s has more than %d MiB of events whose times overlap, which is the limit",
		    reader->input.name, MERGE_MEMORY_MAX >> 20);
}

static void load_run(struct reader *reader, struct run run)
{
	struct cursor *cursor = must(malloc(sizeof(*cursor) + run.size));
	struct pb_span data = { cursor->data, cursor->data + run.size };

	*cursor = (struct cursor){ .kind = CURSOR_EVENTS, .run = run, .rest = data };
	charge(reader, cursor, sizeof(*cursor) + run.size);
	if (run.spooled)
		spool_read(&reader->index.spool, run.offset, cursor->data, run.size);
	else if (!pread_whole(reader->input.fd, cursor->data, run.size, run.offset))
		die("cannot read %s a second time: %m", reader->input.name);

	if (run.compact) {
		cursor->kind = CURSOR_COMPACT;
		compact_open(&cursor->compact, data);
		charge(reader, cursor, cursor->compact.nr_comms * sizeof(struct text));
		compact_load_comms(&cursor->compact, data);
	}
	add_cursor(reader, cursor);
	reader->merge.bytes_loaded += run.size;
	reader_progress(reader, "reading events", reader->merge.bytes_loaded, reader->index.bytes);
}

void merge_start(struct reader *reader)
{
	reader->merge.switch_type = schema_builtin(&reader->schema, "sched_switch");
	reader->merge.waking_type = schema_builtin(&reader->schema, "sched_waking");
	for (size_t i = 0; i < reader->index.nr_batches; i++) {
		struct cursor *cursor = must(calloc(1, sizeof(*cursor)));

		cursor->kind = CURSOR_BATCH;
		cursor->batch = reader->index.batches[i];
		add_cursor(reader, cursor);
	}
}

static void note_broken(struct reader *reader, const struct cursor *cursor, const uint8_t *at)
{
	if (!reader->broken_offset)
		reader->broken_offset = cursor->run.origin +
					(cursor->run.spooled ? 0 : at - cursor->data);
}

PB_INLINE void decode_field(struct event *event, unsigned int number, const struct pb_field *in)
{
	const struct event_field *field = &event->type->fields[number];
	bool has_bytes = in->wire == PB_BYTES;

	if (!field->name || field_is_text(field) != has_bytes)
		return;
	switch (field->type) {
	case PF_TYPE_STRING:
		return event_set_text(event, number, span_text(in->bytes));
	case PF_TYPE_BYTES:
		return event_set_text(event, number,
				      (struct text){ (const char *)in->bytes.pos, in->value });
	case PF_TYPE_INT32:
		return event_set_number(event, number, (int32_t)in->value);
	case PF_TYPE_UINT32:
		return event_set_number(event, number, (uint32_t)in->value);
	case PF_TYPE_SINT64:
		return event_set_number(event, number, pb_unzigzag(in->value));
	default:
		return event_set_number(event, number, in->value);
	}
}

static bool take_ordinary(struct reader *reader, struct cursor *cursor, struct event *event)
{
	struct pb_span payload = cursor->next.payload;
	unsigned int next_arg = SYSCALL_FIRST_ARG;
	struct pb_field field;

	/* The scan made every type, unless the file has changed since. */
	event->type = map_get(&reader->schema.by_number, cursor->next.number);
	if (!event->type) {
		note_broken(reader, cursor, cursor->data);
		return false;
	}
	event->pid = MAX(cursor->next.pid, NO_PID);
	while (pb_get_field(&payload, &field)) {
		unsigned int number = field.number;

		if (event->type->role == ROLE_SYS_ENTER && number == SYSCALL_FIRST_ARG)
			number = next_arg++;
		if (number < FIELD_SLOTS)
			decode_field(event, number, &field);
	}
	if (payload.pos != payload.end)
		note_broken(reader, cursor, payload.pos);
	return true;
}

static bool take_compact(struct reader *reader, struct cursor *cursor, struct event *event)
{
	struct compact *compact = &cursor->compact;

	event->pid = IMPLIED_PID;
	event->type = compact_switch_is_next(compact) ? reader->merge.switch_type :
							reader->merge.waking_type;
	if (compact_take(compact, event))
		return true;
	note_broken(reader, cursor, cursor->data);
	compact->switch_time = TIME_MAX;
	compact->waking_time = TIME_MAX;
	return false;
}

bool merge_next(struct reader *reader, struct event *event)
{
	struct merge *merge = &reader->merge;

	for (;;) {
		struct cursor *cursor;

		/* Not sooner, since the last event's text lay in this cursor. */
		if (merge->top_is_taken)
			advance_top(reader);
		merge->top_is_taken = merge->count;
		if (!merge->count)
			return false;

		cursor = merge->heap[0].cursor;
		if (cursor->kind == CURSOR_BATCH) {
			struct run run = cursor->run;

			advance_top(reader);
			merge->top_is_taken = false;
			load_run(reader, run);
			continue;
		}
		/* Only a negative delta in a CompactSched could turn time back. */
		event->time = MAX(event->time, merge->heap[0].time);
		event->cpu = cursor->run.cpu;
		event->present = 0;
		if (cursor->kind == CURSOR_COMPACT ? take_compact(reader, cursor, event) :
						     take_ordinary(reader, cursor, event))
			return true;
	}
}

void merge_free(struct merge *merge)
{
	while (merge->count)
		cursor_free(merge, merge->heap[--merge->count].cursor);
	free(merge->heap);
}
