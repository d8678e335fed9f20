// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "common/message.h"
#include "read/trace/compact.h"

/* The first delta is from 0. False at damage. */
static bool advance_time(struct pb_span *deltas, uint64_t *time)
{
	__u64 delta;

	if (pb_get_varint(deltas, &delta) && *time + delta < TIME_MAX) {
		*time += delta;
		return true;
	}
	*time = TIME_MAX;
	return deltas->pos == deltas->end;
}

void compact_open(struct compact *compact, struct pb_span message)
{
	struct pb_field field;

	*compact = (struct compact){};
	for_each_pb_field(field, message) {
		if (field.number == PF_COMPACT_INTERN_TABLE)
			compact->nr_comms++;
		else if (field.number < ARRAY_SIZE(compact->columns))
			compact->columns[field.number] = field.bytes;
	}
	advance_time(&compact->columns[PF_COMPACT_SWITCH_TIMESTAMP], &compact->switch_time);
	advance_time(&compact->columns[PF_COMPACT_WAKING_TIMESTAMP], &compact->waking_time);
}

void compact_load_comms(struct compact *compact, struct pb_span message)
{
	struct text *comm = must(calloc(compact->nr_comms + 1, sizeof(*comm)));
	struct pb_field field;

	compact->comms = comm;
	for_each_pb_field(field, message)
		if (field.number == PF_COMPACT_INTERN_TABLE)
			*comm++ = span_text(field.bytes);
}

PB_INLINE bool take_number(struct compact *compact, int column, struct event *event, int field)
{
	__u64 value;

	if (!pb_get_varint(&compact->columns[column], &value))
		return false;
	event_set_number(event, field, (int32_t)value);
	return true;
}

PB_INLINE bool take_comm(struct compact *compact, int column, struct event *event, int field)
{
	__u64 index;

	if (!pb_get_varint(&compact->columns[column], &index) || index >= compact->nr_comms)
		return false;
	event_set_text(event, field, compact->comms[index]);
	return true;
}

bool compact_take(struct compact *compact, struct event *event)
{
	struct pb_span *columns = compact->columns;

	if (compact_switch_is_next(compact))
		return take_number(compact, PF_COMPACT_SWITCH_PREV_STATE, event,
				   SWITCH_PREV_STATE) &&
		       take_number(compact, PF_COMPACT_SWITCH_NEXT_PID, event, SWITCH_NEXT_PID) &&
		       take_number(compact, PF_COMPACT_SWITCH_NEXT_PRIO, event, SWITCH_NEXT_PRIO) &&
		       take_comm(compact, PF_COMPACT_SWITCH_NEXT_COMM, event, SWITCH_NEXT_COMM) &&
		       advance_time(&columns[PF_COMPACT_SWITCH_TIMESTAMP], &compact->switch_time);

	return take_number(compact, PF_COMPACT_WAKING_PID, event, WAKE_PID) &&
	       take_number(compact, PF_COMPACT_WAKING_TARGET_CPU, event, WAKE_TARGET_CPU) &&
	       take_number(compact, PF_COMPACT_WAKING_PRIO, event, WAKE_PRIO) &&
	       take_comm(compact, PF_COMPACT_WAKING_COMM, event, WAKE_COMM) &&
	       advance_time(&columns[PF_COMPACT_WAKING_TIMESTAMP], &compact->waking_time);
}
