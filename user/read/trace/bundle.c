// SPDX-License-Identifier: GPL-2.0
/* Indexes the kernel events of an FtraceEventBundle. */
#include <sys/param.h>

#include "read/trace/compact.h"
#include "read/trace/scan.h"

struct bundle {
	uint32_t cpu;
	uint64_t first_time;
};

PB_INLINE void index_bytes(struct scan *scan, struct bundle *bundle, struct pb_span bytes,
			   uint64_t time, bool compact)
{
	struct run piece = {
		.time = time,
		.origin = scan_offset(scan, bytes.pos),
		.size = span_size(bytes),
		.cpu = bundle->cpu,
		.compact = compact,
		.spooled = scan->inflating || !scan->input->rereadable,
	};

	piece.offset = piece.spooled ? spool_append(&scan->index->spool, bytes.pos, piece.size) :
				       piece.origin;
	index_add(scan->index, &piece);
}

static void draft_generic_field(struct draft *draft, struct pb_span message)
{
	struct text name = message_text(message, PF_GENERIC_FIELD_NAME);
	struct pb_field field;

	for_each_pb_field(field, message) {
		if (field.number == PF_GENERIC_FIELD_STRING)
			draft_text(draft, name, span_text(field.bytes));
		else if (field.number == PF_GENERIC_FIELD_INT)
			draft_number(draft, name, PF_TYPE_INT64, field.value);
		else if (field.number == PF_GENERIC_FIELD_UINT)
			draft_number(draft, name, PF_TYPE_UINT64, field.value);
	}
}

/* The form, with every name spelt out, in which Perfetto's recorder writes unfamiliar events. */
static void scan_generic(struct scan *scan, uint32_t cpu, const struct envelope *event)
{
	struct pb_field field;
	struct draft draft;

	if (!scan_is_whole(scan, event->payload))
		return;
	draft_start(&draft, ROLE_NONE, text_of(""), message_text(event->payload, PF_GENERIC_NAME));
	draft.time = event->time;
	draft.cpu = cpu;
	draft.pid = event->pid;
	for_each_pb_field(field, event->payload)
		if (field.number == PF_GENERIC_FIELD)
			draft_generic_field(&draft, field.bytes);
	draft_submit(scan, &draft);
}

/* @whole is the field that holds @message, from its tag on. */
static void scan_event(struct scan *scan, struct bundle *bundle, struct pb_span whole,
		       struct pb_span message)
{
	struct event_type *type;
	struct envelope event;

	if (!envelope_parse(message, &event) || event.number >= SYNTHETIC_FIRST)
		return scan_stop(scan, message_damage(message) ?: whole.pos, "is damaged");
	if (span_size(whole) > EVENT_MAX)
		return scan_stop(scan, whole.pos, "has an event over the limit of 4 MiB");
	if (!event.number)
		return;
	bundle->first_time = MIN(bundle->first_time, event.time);
	if (event.number == PF_EVENT_GENERIC)
		return scan_generic(scan, bundle->cpu, &event);

	type = schema_type(scan->schema, event.number);
	if (!type->occurs && !scan_has_room(scan))
		return;
	type->occurs = true;
	index_bytes(scan, bundle, whole, event.time, false);
}

static void scan_compact(struct scan *scan, struct bundle *bundle, struct pb_span message)
{
	struct schema *schema = scan->schema;
	struct compact compact;

	if (!scan_is_whole(scan, message))
		return;
	compact_open(&compact, message);
	if (compact.switch_time < TIME_MAX)
		schema_builtin(schema, "sched_switch")->occurs = true;
	if (compact.waking_time < TIME_MAX)
		schema_builtin(schema, "sched_waking")->occurs = true;
	if (compact_time(&compact) == TIME_MAX)
		return;
	bundle->first_time = MIN(bundle->first_time, compact_time(&compact));
	index_bytes(scan, bundle, message, compact_time(&compact), true);
}

/* The first such field: it nearly always leads, and the bundle is long. */
static uint64_t bundle_cpu(struct pb_span message)
{
	struct pb_field field;

	for_each_pb_field(field, message)
		if (field.number == PF_BUNDLE_CPU)
			return field.value;
	return 0;
}

void scan_bundle(struct scan *scan, struct pb_span message)
{
	uint64_t cpu = bundle_cpu(message);
	struct bundle bundle = { cpu, TIME_MAX };
	const uint8_t *start = message.pos;
	struct pb_field field;
	bool follows_loss = false;

	if (!scan_allows_cpu(scan, start, cpu))
		return;
	for (; !scan->problem && pb_get_field(&message, &field); start = message.pos) {
		if (field.number == PF_BUNDLE_EVENT)
			scan_event(scan, &bundle, (struct pb_span){ start, message.pos },
				   field.bytes);
		else if (field.number == PF_BUNDLE_COMPACT_SCHED)
			scan_compact(scan, &bundle, field.bytes);
		else if (field.number == PF_BUNDLE_LOST_EVENTS)
			follows_loss = field.value;
		else if (field.number == PF_BUNDLE_DESCRIPTOR && scan_has_room(scan))
			schema_describe(scan->schema, field.bytes);
	}
	scan_is_whole(scan, message);
	if (bundle.first_time == TIME_MAX)
		return;
	scan_note_start(scan, bundle.cpu, bundle.first_time);
	if (follows_loss)
		scan_loss_flag(scan, bundle.cpu, bundle.first_time);
}
