// SPDX-License-Identifier: GPL-2.0
/* Track events, and the tracks that they refer to. */
#include "common/message.h"
#include "read/trace/scan.h"

/* Past this, all are forgotten. pbtrace defines again in each chunk the tracks that it uses. */
#define TRACKS_MAX	(16 << 20)
#define TRACK_DEPTH_MAX	16

struct track {
	struct text name;
	uint64_t parent;
	int32_t pid;
	bool shows_gaps;
};

static void forget_tracks(struct scan *scan)
{
	map_clear(&scan->tracks, NULL);
	pool_free(&scan->track_pool);
}

static struct track *track_of(struct scan *scan, uint64_t uuid)
{
	struct track *track;

	if (scan->track_pool.size > TRACKS_MAX)
		forget_tracks(scan);
	track = map_get(&scan->tracks, uuid);
	if (!track) {
		track = pool_alloc(&scan->track_pool, sizeof(*track));
		*track = (struct track){ text_of(""), .pid = NO_PID };
		map_put(&scan->tracks, uuid, track);
	}
	return track;
}

static void name_track(struct scan *scan, struct track *track, struct text name)
{
	if (!text_is(name, track->name.data))
		track->name = text_of(pool_name(&scan->track_pool, name));
}

void scan_track_descriptor(struct scan *scan, struct pb_span descriptor)
{
	struct track *track = track_of(scan, message_number(descriptor, PF_TRACK_UUID));
	struct pb_field field;

	if (!scan_is_whole(scan, descriptor))
		return;
	for_each_pb_field(field, descriptor) {
		if (field.number == PF_TRACK_NAME || field.number == PF_TRACK_STATIC_NAME)
			name_track(scan, track, span_text(field.bytes));
		else if (field.number == PF_TRACK_PARENT)
			track->parent = field.value;
		else if (field.number == PF_TRACK_THREAD)
			track->pid = message_number(field.bytes, PF_TRACK_THREAD_TID);
		else if (field.number == PF_TRACK_PROCESS)
			track->pid = message_number(field.bytes, PF_TRACK_THREAD_PID);
	}
}

/* The nearest thread or process at or above @track. */
static int32_t track_owner(const struct scan *scan, const struct track *track)
{
	for (int depth = 0; track && depth < TRACK_DEPTH_MAX; depth++) {
		if (track->pid != NO_PID || !track->parent)
			return track->pid;
		track = map_get(&scan->tracks, track->parent);
	}
	return NO_PID;
}

static void draft_argument(struct draft *draft, const struct sequence *sequence,
			   struct pb_span argument)
{
	static const enum pf_type types[] = {
		[PF_ARG_BOOL] = PF_TYPE_UINT32, [PF_ARG_UINT] = PF_TYPE_UINT64,
		[PF_ARG_INT] = PF_TYPE_INT64, [PF_ARG_DOUBLE] = PF_TYPE_DOUBLE,
		[PF_ARG_STRING] = PF_TYPE_STRING, [PF_ARG_POINTER] = PF_TYPE_FIXED64,
	};
	struct pb_field field, value = {};
	struct text name = text_of("");

	for_each_pb_field(field, argument) {
		if (field.number == PF_ARG_NAME)
			name = span_text(field.bytes);
		else if (field.number == PF_ARG_NAME_IID)
			name = sequence_name(sequence, PF_INTERNED_ARG_NAMES, field.value);
		else if (field.number < ARRAY_SIZE(types))
			value = field;
	}
	if (value.number == PF_ARG_STRING)
		draft_text(draft, name, span_text(value.bytes));
	else if (value.number)
		draft_number(draft, name, types[value.number], value.value);
}

static void draft_values(struct draft *draft, const struct sequence *sequence,
			 struct pb_span event)
{
	struct pb_field field;

	for_each_pb_field(field, event) {
		if (field.number == PF_TRACK_EVENT_ARG)
			draft_argument(draft, sequence, field.bytes);
		else if (field.number == PF_TRACK_EVENT_COUNTER)
			draft_number(draft, text_of("value"), PF_TYPE_INT64, field.value);
		else if (field.number == PF_TRACK_EVENT_DOUBLE_COUNTER)
			draft_number(draft, text_of("value"), PF_TYPE_DOUBLE, field.value);
		else if (field.number == PF_TRACK_EVENT_FLOW)
			draft_number(draft, text_of("flow"), PF_TYPE_FIXED64, field.value);
		else if (field.number == PF_TRACK_EVENT_FLOW_END)
			draft_number(draft, text_of("flow_end"), PF_TYPE_FIXED64, field.value);
	}
}

struct heading {
	uint64_t type;
	uint64_t track;
	struct text category;
	struct text name;
};

static struct heading heading_of(const struct sequence *sequence, struct pb_span event)
{
	struct heading heading = { 0, sequence->default_track, text_of(""), text_of("") };
	struct pb_field field;

	for_each_pb_field(field, event) {
		if (field.number == PF_TRACK_EVENT_TYPE)
			heading.type = field.value;
		else if (field.number == PF_TRACK_EVENT_TRACK)
			heading.track = field.value;
		else if (field.number == PF_TRACK_EVENT_CATEGORY)
			heading.category = span_text(field.bytes);
		else if (field.number == PF_TRACK_EVENT_CATEGORY_IID)
			heading.category = sequence_name(sequence, PF_INTERNED_CATEGORIES,
							 field.value);
		else if (field.number == PF_TRACK_EVENT_NAME)
			heading.name = span_text(field.bytes);
		else if (field.number == PF_TRACK_EVENT_NAME_IID)
			heading.name = sequence_name(sequence, PF_INTERNED_EVENT_NAMES,
						     field.value);
	}
	return heading;
}

static void close_gap(struct scan *scan)
{
	if (scan->open_gap.count)
		scan_gap(scan, &scan->open_gap);
	scan->open_gap = (struct gap){};
}

/* pbtrace draws each gap as a slice, whose end follows its beginning in the file. */
static bool take_as_gap(struct scan *scan, struct track *track, const struct heading *heading,
			const struct draft *draft)
{
	if (heading->type == PF_SLICE_BEGIN && text_is(heading->category, "pbtrace") &&
	    text_is(heading->name, "lost events")) {
		close_gap(scan);
		track->shows_gaps = true;
		scan->open_gap.time = draft->time;
		scan->open_gap_track = heading->track;
		for (unsigned int i = 0; i < draft->nr_fields; i++) {
			if (text_is(draft->fields[i].name, "cpu"))
				scan->open_gap.cpu = draft->fields[i].value.number % TRACE_CPUS;
			else if (text_is(draft->fields[i].name, "count"))
				scan->open_gap.count = draft->fields[i].value.number;
		}
		return true;
	}
	if (heading->type != PF_SLICE_END || !track->shows_gaps)
		return false;
	if (heading->track == scan->open_gap_track) {
		scan->open_gap.end = draft->time;
		close_gap(scan);
	}
	return true;
}

static void submit_track_event(struct scan *scan, const struct packet *packet,
			       const struct sequence *sequence, const struct heading *heading)
{
	static const char * const names[] = {
		[PF_SLICE_BEGIN] = "slice_begin", [PF_SLICE_END] = "slice_end",
		[PF_INSTANT] = "instant", [PF_COUNTER] = "counter",
	};
	struct track *track = track_of(scan, heading->track);
	struct text source = text_of(sequence->source);
	struct draft draft;

	draft_start(&draft, ROLE_TRACK, heading->category.size ? heading->category : source,
		    text_of(names[heading->type]));
	draft.source = source;
	draft.time = packet->timestamp.value;
	draft.pid = track_owner(scan, track);
	draft_number(&draft, text_of("track_id"), PF_TYPE_FIXED64, heading->track);
	if (track->name.size)
		draft_text(&draft, text_of("track"), track->name);
	if (heading->category.size)
		draft_text(&draft, text_of("category"), heading->category);
	if (heading->name.size)
		draft_text(&draft, text_of("name"), heading->name);
	draft_values(&draft, sequence, packet->payload.bytes);
	if (take_as_gap(scan, track, heading, &draft))
		return;
	draft_submit(scan, &draft);
	scan_note_start(scan, NO_CPU, draft.time);
}

void scan_track_event(struct scan *scan, const struct packet *packet)
{
	const struct sequence *sequence = sequence_of(&scan->sequences, packet->sequence);
	struct heading heading = heading_of(sequence, packet->payload.bytes);

	if (!scan_is_whole(scan, packet->payload.bytes))
		return;
	if (!is_on_boot_clock(packet, sequence) ||
	    heading.type < PF_SLICE_BEGIN || heading.type > PF_COUNTER)
		scan->foreign_track_events++;
	else
		submit_track_event(scan, packet, sequence, &heading);
}

void scan_tracks_finish(struct scan *scan)
{
	close_gap(scan);
	forget_tracks(scan);
}
