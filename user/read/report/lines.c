// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/message.h"
#include "common/units.h"
#include "read/base/io.h"
#include "read/base/spell.h"
#include "read/report/lines.h"
#include "read/trace/label.h"

#define FLUSH_SIZE	(64 << 10)
/* For the start of a line, or for one field apart from its text. */
#define PART_MAX	(4 * SPELLED_TEXT_MAX(POOL_NAME_MAX))
#define PIECE_STEP	16
#define NAME_COLUMN	22
#define KERNEL_SPACE	0xffff000000000000ULL
#define LAYOUTS_MAX	(16 << 20)

/* Text that is spelt once and copied often, in whole steps. */
struct piece {
	const char *data;
	size_t size;
};

struct layout {
	struct piece title;
	struct piece keys[FIELD_SLOTS];
};

/* How the last line of a CPU began, which is most often how the next one does. */
struct opening {
	int32_t pid;
	char comm[COMM_SIZE];
	size_t size;
	char data[SPELLED_TEXT_MAX(COMM_SIZE) + 6 * PIECE_STEP];
};

struct lines {
	const struct reader *reader;
	bool json;
	char *buffer;
	char *cursor;
	char *limit;	/* PART_MAX short of the end */

	struct pool layout_pool;
	struct layout **layouts;	/* by type */
	struct opening openings[TRACE_CPUS + 1];
	uint64_t second;
	size_t second_size;
	char second_text[SPELLED_NUMBER_MAX];
};

static void flush(struct lines *lines, const char *end)
{
	if (write_whole(STDOUT_FILENO, lines->buffer, end - lines->buffer))
		return;
	/* Whoever ignores SIGPIPE still wants no more, and no complaint. */
	if (errno == EPIPE)
		exit(EXIT_SUCCESS);
	die("cannot write to standard output: %m");
}

static char *make_room(struct lines *lines, const char *p, size_t size)
{
	flush(lines, p);
	if (size > (size_t)(lines->limit - lines->buffer)) {
		free(lines->buffer);
		lines->buffer = must(malloc(size + PART_MAX));
		lines->limit = lines->buffer + size;
	}
	return lines->buffer;
}

/* The cursor from which @size bytes and PART_MAX more are free. */
static char *room(struct lines *lines, char *p, size_t size)
{
	return lines->limit - p >= (ptrdiff_t)size ? p : make_room(lines, p, size);
}

static char *put_piece(char *p, struct piece piece)
{
	size_t done = 0;

	do {
		memcpy(p + done, piece.data + done, PIECE_STEP);
		done += PIECE_STEP;
	} while (done < piece.size);
	return p + piece.size;
}

static struct piece keep_piece(struct lines *lines, const char *start, const char *end)
{
	size_t size = end - start;

	return (struct piece){
		memcpy(pool_alloc(&lines->layout_pool, size + PIECE_STEP), start, size), size
	};
}

static char *pad_to(char *p, const char *column)
{
	while (p < column)
		*p++ = ' ';
	return p;
}

static struct piece make_title(struct lines *lines, const struct event_type *type)
{
	char text[PART_MAX], *p = text;

	if (lines->json) {
		p = spell_json(spell_literal(p, ",\"group\":"), text_of(type->group));
		p = spell_json(spell_literal(p, ",\"event\":"), text_of(type->name));
		p = spell_literal(p, ",\"fields\":{");
	} else {
		p = spell_text(spell_literal(p, ": "), text_of(type->name));
		p = pad_to(spell_literal(p, ":"), text + NAME_COLUMN);
	}
	return keep_piece(lines, text, p);
}

static struct piece make_key(struct lines *lines, const struct event_type *type,
			     unsigned int number)
{
	const char *name = type->fields[number].name;
	char text[PART_MAX], *p = text;

	if (!lines->json) {
		p = spell_text(spell_literal(p, " "), text_of(name));
		return keep_piece(lines, text, spell_literal(p, "="));
	}
	p = spell_json(p, text_of(name));
	/* A second key of the same name would hide the first. */
	if (type_field(type, name) != number)
		p += sprintf(p - 1, "_%u\"", number) - 1;
	return keep_piece(lines, text, spell_literal(p, ":"));
}

static const struct layout *make_layout(struct lines *lines, const struct event_type *type)
{
	struct layout *layout;

	if (lines->layout_pool.size > LAYOUTS_MAX) {
		pool_free(&lines->layout_pool);
		memset(lines->layouts, 0, lines->reader->schema.nr_types * sizeof(layout));
	}
	layout = pool_alloc(&lines->layout_pool, sizeof(*layout));
	layout->title = make_title(lines, type);
	for (unsigned int number = 1; number < FIELD_SLOTS; number++)
		if (type->fields[number].name)
			layout->keys[number] = make_key(lines, type, number);
	lines->layouts[type->id] = layout;
	return layout;
}

static const char *comm_of(const struct event *event)
{
	if (!event->pid)
		return "<idle>";
	return *event->task->comm ? event->task->comm : "<...>";
}

static char *spell_text_opening(char *p, const struct event *event)
{
	char comm[ESCAPED_MAX(COMM_SIZE)];

	*spell_text(comm, text_of(comm_of(event))) = '\0';
	if (event->pid == NO_PID)
		p += sprintf(p, "%16s %-7s", "-", "");
	else
		p += sprintf(p, "%16s-%-7d", comm, event->pid);
	return event->cpu == NO_CPU ? spell_literal(p, " [---] ") :
				      p + sprintf(p, " [%03u] ", event->cpu);
}

static char *spell_json_opening(char *p, const struct event *event)
{
	p = spell_literal(p, "{\"cpu\":");
	p = event->cpu == NO_CPU ? spell_literal(p, "null") : spell_unsigned(p, event->cpu);
	if (event->pid == NO_PID) {
		p = spell_literal(p, ",\"pid\":null,\"comm\":null");
	} else {
		p = spell_signed(spell_literal(p, ",\"pid\":"), event->pid);
		p = spell_json(spell_literal(p, ",\"comm\":"), text_of(comm_of(event)));
	}
	return spell_literal(p, ",\"ts\":");
}

static char *put_opening(struct lines *lines, char *p, const struct event *event)
{
	struct opening *opening = &lines->openings[event->cpu];

	if (!opening->size || opening->pid != event->pid ||
	    memcmp(opening->comm, event->task->comm, COMM_SIZE)) {
		char *end = lines->json ? spell_json_opening(opening->data, event) :
					  spell_text_opening(opening->data, event);

		opening->size = end - opening->data;
		opening->pid = event->pid;
		memcpy(opening->comm, event->task->comm, COMM_SIZE);
	}
	return put_piece(p, (struct piece){ opening->data, opening->size });
}

static char *put_time(struct lines *lines, char *p, uint64_t time)
{
	uint64_t second = time / NSEC_PER_SEC;

	if (lines->json)
		return spell_unsigned(p, time);
	if (second != lines->second || !lines->second_size) {
		lines->second = second;
		lines->second_size = sprintf(lines->second_text, "%5" PRIu64 ".", second);
	}
	p = put_piece(p, (struct piece){ lines->second_text, lines->second_size });
	return spell_nanoseconds(p, time % NSEC_PER_SEC);
}

static char *put_real(const struct lines *lines, char *p, enum pf_type type, uint64_t bits)
{
	union { uint32_t bits; float value; } narrow = { bits };
	union { uint64_t bits; double value; } wide = { bits };
	double value = type == PF_TYPE_FLOAT ? narrow.value : wide.value;

	/* JSON has no number for these. */
	if (lines->json && !isfinite(value))
		return p + sprintf(p, "\"%f\"", value);
	return spell_double(p, value);
}

static char *put_number(const struct lines *lines, char *p, const struct event_field *field,
			uint64_t value)
{
	if (field_is_real(field))
		return put_real(lines, p, field->type, value);
	if (field_is_signed(field))
		return spell_signed(p, value);
	if (!lines->json &&
	    (field->style == STYLE_HEX || field->style == STYLE_CODE || value >= KERNEL_SPACE))
		return spell_hex(p, value);
	return spell_unsigned(p, value);
}

/* Text shows a label in place of its number; JSON adds it as NAME_text. */
static char *put_labelled(const struct lines *lines, char *p, const struct event_field *field,
			  struct piece key, uint64_t value)
{
	struct label_buffer buffer;
	const char *label = value_label(lines->reader, field->style, value, &buffer);

	if (!label)
		return put_number(lines, p, field, value);
	if (!lines->json)
		return spell_text(p, text_of(label));
	p = spell_literal(put_number(lines, p, field, value), ",");
	p = spell_literal(put_piece(p, key) - 2, "_text\":");
	return spell_json(p, text_of(label));
}

static char *put_string(struct lines *lines, char *p, enum pf_type type, struct text text)
{
	p = room(lines, p, SPELLED_TEXT_MAX(text.size));
	if (type == PF_TYPE_BYTES && lines->json)
		return spell_literal(spell_hex_bytes(spell_literal(p, "\""), text), "\"");
	if (type == PF_TYPE_BYTES)
		return spell_hex_bytes(p, text);
	if (lines->json)
		return spell_json(p, text);
	/* A mark usually brings its own end of line. */
	text.size -= text.size && text.data[text.size - 1] == '\n';
	return spell_text(p, text);
}

static char *put_fields(struct lines *lines, char *p, const struct event *event)
{
	const struct layout *layout = lines->layouts[event->type->id] ?:
				      make_layout(lines, event->type);

	p = put_piece(p, layout->title);
	for_each_field(number, event->present) {
		const struct event_field *field = &event->type->fields[number];
		const struct field_value *value = &event->values[number];

		p = put_piece(room(lines, p, 0), layout->keys[number]);
		if (value->text)
			p = put_string(lines, p, field->type, event_text(event, number));
		else if (field->style >= STYLE_FIRST_LABELLED)
			p = put_labelled(lines, p, field, layout->keys[number], value->number);
		else
			p = put_number(lines, p, field, value->number);
		*p = ',';
		p += lines->json && event->present >> number > 1;
	}
	return lines->json ? spell_literal(p, "}}") : p;
}

static char *put_gap(char *p, const struct event *gap)
{
	double seconds = (double)event_number(gap, GAP_DURATION) / NSEC_PER_SEC;

	p = spell_literal(p, ": [LOST ");
	if (event_number(gap, GAP_COUNT))
		p = spell_literal(spell_unsigned(p, event_number(gap, GAP_COUNT)), " ");
	p = spell_literal(p, "EVENTS");
	if (seconds)
		p += sprintf(p, " in %.9f s", seconds);
	return spell_literal(p, "]");
}

void lines_print(struct lines *lines, const struct event *event)
{
	char *p = put_opening(lines, room(lines, lines->cursor, 0), event);

	p = put_time(lines, p, event->time);
	if (event->type->role == ROLE_GAP && !lines->json)
		p = put_gap(p, event);
	else
		p = put_fields(lines, p, event);
	lines->cursor = spell_literal(p, "\n");
}

struct lines *lines_open(const struct reader *reader, bool json)
{
	struct lines *lines = must(calloc(1, sizeof(*lines)));

	lines->reader = reader;
	lines->json = json;
	lines->layouts = must(calloc(reader->schema.nr_types, sizeof(*lines->layouts)));
	lines->cursor = make_room(lines, NULL, FLUSH_SIZE);
	return lines;
}

void lines_close(struct lines *lines)
{
	flush(lines, lines->cursor);
	pool_free(&lines->layout_pool);
	free(lines->layouts);
	free(lines->buffer);
	free(lines);
}
