/* SPDX-License-Identifier: GPL-2.0 */
/* CTF's event classes, named and laid out as LTTng's kernel tracer has them. */
#ifndef PBTRACE_READ_CLASS_H
#define PBTRACE_READ_CLASS_H

#include "read/trace/reader.h"

enum column_encoding {
	COLUMN_INT32,
	COLUMN_INT64,
	COLUMN_FLOAT,
	COLUMN_DOUBLE,
	COLUMN_STRING,
	COLUMN_HEX_STRING,
	/* 32 bits, converted to LTTng's values. */
	COLUMN_PRIORITY,
	COLUMN_DEVICE,
	COLUMN_RWBS,
};

struct ctf_column {
	const char *name;
	uint8_t field;	/* 0 for a column that is always 0 */
	uint8_t encoding;
	bool is_signed;
	bool is_hex;
};

/* CTF has no optional fields, so a type gets a class for each set of fields that occurs. */
struct ctf_class {
	const char *name;
	uint32_t id;
	unsigned int stream_class;
	uint32_t text_fields;
	unsigned int nr_columns;
	struct ctf_column columns[];
};

struct ctf_classes {
	const struct reader *reader;
	struct pool pool;
	struct map by_key;
	struct ctf_class **all;	/* by id */
	uint32_t count;
};

const struct ctf_class *class_of(struct ctf_classes *classes, const struct event *event);
void classes_free(struct ctf_classes *classes);

#endif
