// SPDX-License-Identifier: GPL-2.0
#include <sys/sysmacros.h>

#include "read/base/spell.h"
#include "read/ctf/record.h"

/* LTTng counts priorities from the first that is not real-time. */
#define MAX_RT_PRIO	100
#define MINOR_BITS	20

static size_t payload_size_max(const struct ctf_class *class, const struct event *event)
{
	size_t size = class->nr_columns * sizeof(uint64_t);

	for_each_field(number, class->text_fields)
		size += 2 * event->values[number].number;
	return size;
}

/* The letters of the kernel's blk_fill_rwbs(), as LTTng's flags. */
static uint32_t rwbs_flags(struct text letters)
{
	/* By bit. No letter stands for bit 4, and what F means depends on its place. */
	static const char flags[] = "WDRA SME";
	enum { FLUSH = 1 << 8, FUA = 1 << 9, PREFLUSH = 1 << 10 };
	bool has_operation = false;
	uint32_t rwbs = 0;

	for (size_t i = 0; i < letters.size; i++) {
		const char *flag = strchr(flags, letters.data[i]);

		if (letters.data[i] != 'F') {
			rwbs |= flag ? 1 << (flag - flags) : 0;
		} else if (has_operation) {
			rwbs |= FUA;
		} else if (!i && letters.size > 1 && strchr("WDRFN", letters.data[1])) {
			rwbs |= PREFLUSH;
			continue;
		} else {
			rwbs |= FLUSH;
		}
		has_operation = true;
	}
	return rwbs;
}

static void put_hex_string(struct bit_cursor *cursor, struct text bytes)
{
	char *start = (char *)cursor->base + cursor->at / 8;

	cursor->at += 8 * (spell_hex_bytes(start, bytes) - start);
	bits_put(cursor, 0, 8);
}

static void put_payload(const struct ctf_class *class, const struct event *event,
			struct bit_cursor *shared)
{
	/* A copy can stay in registers, since no store to the stream can change it. */
	struct bit_cursor cursor = *shared;

	for (unsigned int i = 0; i < class->nr_columns; i++) {
		unsigned int field = class->columns[i].field;
		uint64_t value = event_number(event, field);

		switch (class->columns[i].encoding) {
		case COLUMN_INT32:
			bits_put(&cursor, value, 32);
			break;
		case COLUMN_INT64:
			bits_put(&cursor, value, 64);
			break;
		case COLUMN_FLOAT:
			bits_put_float(&cursor, value);
			break;
		case COLUMN_DOUBLE:
			bits_put_double(&cursor, value);
			break;
		case COLUMN_STRING:
			bits_put_string(&cursor, event_text(event, field));
			break;
		case COLUMN_HEX_STRING:
			put_hex_string(&cursor, event_text(event, field));
			break;
		case COLUMN_PRIORITY:
			bits_put(&cursor, value - MAX_RT_PRIO, 32);
			break;
		case COLUMN_DEVICE:
			bits_put(&cursor, major(value) << MINOR_BITS | minor(value), 32);
			break;
		case COLUMN_RWBS:
			bits_put(&cursor, rwbs_flags(event_text(event, field)), 32);
			break;
		}
	}
	*shared = cursor;
}

void record_write(struct ctf_stream *stream, const struct ctf_class *class,
		  const struct event *event)
{
	stream_begin_event(stream, class->id, event->time,
			   sizeof(event->pid) + payload_size_max(class, event));
	bits_put(&stream->cursor, event->pid, 32);
	put_payload(class, event, &stream->cursor);
}
