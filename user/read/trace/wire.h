/* SPDX-License-Identifier: GPL-2.0 */
/* Shapes of protobuf that both passes over a trace read. */
#ifndef PBTRACE_READ_WIRE_H
#define PBTRACE_READ_WIRE_H

#include <endian.h>
#include <pbtrace/decode.h>

#include "read/trace/event.h"

/* 146 years: a time plus a duration or a clock's offset cannot overflow. */
#define TIME_MAX (1ULL << 62)

static inline size_t span_size(struct pb_span span)
{
	return span.end - span.pos;
}

/* Up to the first NUL, as Perfetto shows it. */
static inline struct text span_text(struct pb_span span)
{
	const char *data = (const char *)span.pos;

	return (struct text){ data, strnlen(data, span_size(span)) };
}

static inline uint64_t message_number(struct pb_span message, uint32_t number)
{
	return pb_find_field(message, number).value;
}

static inline struct text message_text(struct pb_span message, uint32_t number)
{
	return span_text(pb_find_field(message, number).bytes);
}

/* The first byte of @message that starts no field, or NULL if it is whole. */
static inline const uint8_t *message_damage(struct pb_span message)
{
	struct pb_field field;

	while (pb_get_field(&message, &field))
		;
	return message.pos < message.end ? message.pos : NULL;
}

/* An FtraceEvent. */
struct envelope {
	uint64_t time;
	int32_t pid;
	uint32_t number;	/* 0 if it has no payload */
	struct pb_span payload;
};

/*
 * Takes a leading timestamp of up to 8 bytes, which is 2 years of uptime, all
 * at once. Byte by byte, it would be a quarter of the cost of reading a trace.
 */
PB_INLINE void take_leading_time(struct pb_span *message, uint64_t *time)
{
	uint64_t word, last_bytes;

	if (span_size(*message) <= sizeof(word) ||
	    *message->pos != (PF_EVENT_TIMESTAMP << 3 | PB_VARINT))
		return;
	memcpy(&word, message->pos + 1, sizeof(word));
	word = le64toh(word);
	last_bytes = ~word & 0x8080808080808080ULL;
	if (!last_bytes)
		return;
	message->pos += 1 + __builtin_ctzll(last_bytes) / 8 + 1;
	word &= last_bytes ^ (last_bytes - 1);
	word = (word & 0x007f007f007f007fULL) | (word & 0x7f007f007f007f00ULL) >> 1;
	word = (word & 0x00003fff00003fffULL) | (word & 0x3fff00003fff0000ULL) >> 2;
	*time = (word & 0x000000000fffffffULL) | (word & 0x0fffffff00000000ULL) >> 4;
}

PB_INLINE bool envelope_parse(struct pb_span message, struct envelope *envelope)
{
	struct pb_field field;

	*envelope = (struct envelope){ .time = TIME_MAX, .pid = NO_PID };
	take_leading_time(&message, &envelope->time);
	while (pb_get_field(&message, &field)) {
		if (field.number == PF_EVENT_TIMESTAMP) {
			envelope->time = field.value;
		} else if (field.number == PF_EVENT_PID) {
			envelope->pid = field.value;
		} else if (field.wire == PB_BYTES) {
			envelope->number = field.number;
			envelope->payload = field.bytes;
		}
	}
	return message.pos == message.end && envelope->time < TIME_MAX;
}

#endif
