// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/param.h>

#include "common/message.h"
#include "read/base/io.h"
#include "read/trace/compact.h"
#include "read/trace/merge.h"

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
PB_INLINE struct merge_entry cursor_advance(struct merge *merge, struct cursor *cursor)
{
	uint64_t time = TIME_MAX;
	struct pb_field field;

	if (cursor->kind == CURSOR_EVENTS) {
		if (pb_get_field(&cursor->rest, &field) &&
		    envelope_parse(field.bytes, &cursor->next))
			time = cursor->next.time;
	} else if (cursor->kind == CURSOR_COMPACT) {
		time = compact_time(&cursor->compact);
	} else if (index_take(merge->index, &cursor->batch, &cursor->run)) {
		time = cursor->run.time;
	}
	return (struct merge_entry){ time, cursor->run.order, cursor };
}

static void advance_top(struct merge *merge)
{
	struct merge_entry entry = cursor_advance(merge, merge->heap[0].cursor);

	if (entry.time == TIME_MAX) {
		cursor_free(merge, entry.cursor);
		entry = merge->heap[--merge->count];
	}
	replace_top(merge, entry);
}

static void add_cursor(struct merge *merge, struct cursor *cursor)
{
	struct merge_entry entry = cursor_advance(merge, cursor);

	if (entry.time == TIME_MAX)
		cursor_free(merge, cursor);
	else
		insert(merge, entry);
}

static void charge(struct merge *merge, struct cursor *cursor, size_t size)
{
	cursor->memory += size;
	merge->memory += size;
	if (merge->memory > MERGE_MEMORY_MAX)
		die("%s has more than %d MiB of events whose times overlap, which is the limit",
		    merge->input->name, MERGE_MEMORY_MAX >> 20);
}

static void load_run(struct merge *merge, struct run run)
{
	struct cursor *cursor = must(malloc(sizeof(*cursor) + run.size));
	struct pb_span data = { cursor->data, cursor->data + run.size };

	*cursor = (struct cursor){ .kind = CURSOR_EVENTS, .run = run, .rest = data };
	charge(merge, cursor, sizeof(*cursor) + run.size);
	if (run.spooled)
		spool_read(&merge->index->spool, run.offset, cursor->data, run.size);
	else if (!pread_whole(merge->input->fd, cursor->data, run.size, run.offset))
		die("cannot read %s a second time: %m", merge->input->name);

	if (run.compact) {
		cursor->kind = CURSOR_COMPACT;
		compact_open(&cursor->compact, data);
		charge(merge, cursor, cursor->compact.nr_comms * sizeof(struct text));
		compact_load_comms(&cursor->compact, data);
	}
	add_cursor(merge, cursor);
	merge->bytes_loaded += run.size;
	meter_show(merge->meter, "reading events", merge->bytes_loaded, merge->index->bytes);
}

void merge_start(struct merge *merge, const struct input *input, const struct run_index *index,
		 struct schema *schema, struct meter *meter)
{
	*merge = (struct merge){ input, index, schema, meter };
	merge->switch_type = schema_builtin(schema, "sched_switch");
	merge->waking_type = schema_builtin(schema, "sched_waking");
	for (size_t i = 0; i < index->nr_batches; i++) {
		struct cursor *cursor = must(calloc(1, sizeof(*cursor)));

		cursor->kind = CURSOR_BATCH;
		cursor->batch = index->batches[i];
		add_cursor(merge, cursor);
	}
}

static void note_broken(struct merge *merge, const struct cursor *cursor, const uint8_t *at)
{
	if (!merge->broken_offset)
		merge->broken_offset = cursor->run.origin +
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

static bool take_ordinary(struct merge *merge, struct cursor *cursor, struct event *event)
{
	struct pb_span payload = cursor->next.payload;
	unsigned int next_arg = SYSCALL_FIRST_ARG;
	struct pb_field field;

	/* The scan made every type, unless the file has changed since. */
	event->type = map_get(&merge->schema->by_number, cursor->next.number);
	if (!event->type) {
		note_broken(merge, cursor, cursor->data);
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
		note_broken(merge, cursor, payload.pos);
	return true;
}

static bool take_compact(struct merge *merge, struct cursor *cursor, struct event *event)
{
	struct compact *compact = &cursor->compact;

	event->pid = IMPLIED_PID;
	event->type = compact_switch_is_next(compact) ? merge->switch_type :
							merge->waking_type;
	if (compact_take(compact, event))
		return true;
	note_broken(merge, cursor, cursor->data);
	compact->switch_time = TIME_MAX;
	compact->waking_time = TIME_MAX;
	return false;
}

bool merge_next(struct merge *merge, struct event *event)
{
	for (;;) {
		struct cursor *cursor;

		/* Not sooner, since the last event's text lay in this cursor. */
		if (merge->top_is_taken)
			advance_top(merge);
		merge->top_is_taken = merge->count;
		if (!merge->count)
			return false;

		cursor = merge->heap[0].cursor;
		if (cursor->kind == CURSOR_BATCH) {
			struct run run = cursor->run;

			advance_top(merge);
			merge->top_is_taken = false;
			load_run(merge, run);
			continue;
		}
		/* Only a negative delta in a CompactSched could turn time back. */
		event->time = MAX(event->time, merge->heap[0].time);
		event->cpu = cursor->run.cpu;
		event->present = 0;
		if (cursor->kind == CURSOR_COMPACT ? take_compact(merge, cursor, event) :
						     take_ordinary(merge, cursor, event))
			return true;
	}
}

void merge_free(struct merge *merge)
{
	while (merge->count)
		cursor_free(merge, merge->heap[--merge->count].cursor);
	free(merge->heap);
}
