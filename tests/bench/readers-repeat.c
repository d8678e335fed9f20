// SPDX-License-Identifier: GPL-2.0
/*
 * repeat MEGABYTES <TRACE >LONGER: plays a trace over and over, each time
 * later, up to a size that an emulated guest would take too long to record.
 */
#include <err.h>
#include <pbtrace/decode.h>
#include <pbtrace/perfetto.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define TRACE_MAX (64 << 20)

enum message { PACKET, BUNDLE, ORDINARY, COMPACT, OPAQUE };

static __u64 shift, first_time = -1ULL, last_time;

static __u64 shifted(__u64 time)
{
	if (!shift && time < first_time)
		first_time = time;
	if (!shift && time > last_time)
		last_time = time;
	return time + shift;
}

static enum message inner_message(enum message outer, __u32 number)
{
	if (outer == PACKET && number == PF_PACKET_FTRACE_EVENTS)
		return BUNDLE;
	if (outer == BUNDLE && number == PF_BUNDLE_EVENT)
		return ORDINARY;
	return outer == BUNDLE && number == PF_BUNDLE_COMPACT_SCHED ? COMPACT : OPAQUE;
}

static bool holds_time(enum message message, __u32 number)
{
	if (message == COMPACT)
		return number == PF_COMPACT_SWITCH_TIMESTAMP ||
		       number == PF_COMPACT_WAKING_TIMESTAMP;
	return (message == PACKET && number == PF_PACKET_TIMESTAMP) ||
	       (message == ORDINARY && number == PF_EVENT_TIMESTAMP);
}

/* Only the first of a column is absolute. */
static __u8 *copy_column(__u8 *p, struct pb_field *column)
{
	__u8 *body = pb_open(p, column->number, PB_SIZE_MAX);
	__u64 time;

	p = pb_get_varint(&column->bytes, &time) ? pb_put_varint(body, shifted(time)) : body;
	p = pb_put_raw(p, column->bytes.pos, column->bytes.end - column->bytes.pos);
	return pb_close_compact(body, p, PB_SIZE_MAX);
}

static __u8 *copy_message(__u8 *p, __u32 number, enum message message, struct pb_span in)
{
	__u8 *body = pb_open(p, number, PB_SIZE_MAX);
	struct pb_field field;

	p = body;
	for (const __u8 *start = in.pos; pb_get_field(&in, &field); start = in.pos) {
		enum message inner = inner_message(message, field.number);

		if (inner != OPAQUE)
			p = copy_message(p, field.number, inner, field.bytes);
		else if (!holds_time(message, field.number))
			p = pb_put_raw(p, start, in.pos - start);
		else if (field.wire == PB_BYTES)
			p = copy_column(p, &field);
		else
			p = pb_put_uint(p, field.number, shifted(field.value));
	}
	return pb_close_compact(body, p, PB_SIZE_MAX);
}

int main(int argc, char **argv)
{
	static __u8 trace[TRACE_MAX], packet[2 * TRACE_MAX];
	size_t size = fread(trace, 1, sizeof(trace), stdin);
	long long left = argc == 2 ? atoll(argv[1]) * 1000000 : 0;

	if (!left || !size || !feof(stdin))
		errx(2, "usage: repeat MEGABYTES <TRACE >LONGER, with a TRACE under 64 MiB");
	for (; left > 0; shift += last_time - first_time + 1000000) {
		struct pb_span in = { trace, trace + size };
		struct pb_field field;

		while (left > 0 && pb_get_field(&in, &field)) {
			__u8 *end = copy_message(packet, PF_TRACE_PACKET, PACKET, field.bytes);

			if (!fwrite(packet, end - packet, 1, stdout))
				err(1, "cannot write");
			left -= end - packet;
		}
		if (left > 0 && in.pos != in.end)
			errx(1, "the trace is damaged");
	}
	return fclose(stdout) ? 1 : 0;
}
