/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBT_LAYOUT_H
#define PBT_LAYOUT_H

#include "events/format/field.h"

/* A tag of up to three bytes, which is copied as four. */
#define PBT_TAG_SIZE 4

struct pbtrace_instance;

/* What the kernel says of an event. */
struct pbt_format {
	const char *group, *name;
	unsigned int nr_fields;
	struct pbt_field *fields;
};

/* For the events that pbtrace itself makes. */
#define PBT_OWN_FIELD(type, member, of_kind) \
	{ #member, offsetof(type, member), sizeof_field(type, member), of_kind }
#define PBT_OWN_TEXT(type, member) \
	{ #member, offsetof(type, member), sizeof(u32), PBT_TEXT, PBT_DATA_LOC }
#define PBT_OWN_FORMAT(name, fields) \
	((struct pbt_format){ "pbtrace", name, ARRAY_SIZE(fields), fields })

struct pbt_column {
	struct pbt_field field;
	u8 number;		/* 0 for one of the fields that share "more" */
	u8 type;
	/* The usual kinds are worked out ahead: a number is the top of the word at @word_at. */
	u8 shortcut, tag, shift;
	u16 word_at;
};

enum pbt_shortcut {
	PBT_NO_SHORTCUT,
	PBT_AS_UNSIGNED,
	PBT_AS_SIGNED,
	PBT_AS_ZIGZAG,
	PBT_AS_POINTER,
	PBT_AS_CODE,
	PBT_AS_TEXT,
};

/* One protobuf message made from an event's record. */
struct pbt_layout {
	u8 tag[PBT_TAG_SIZE], tag_size;
	unsigned int nr_columns;
	size_t fixed_max;	/* of the columns whose size does not depend on the record */
	unsigned int first_varying, nr_varying;
	size_t descriptor_size;	/* 0 for a message of Perfetto's own */
	u8 *descriptor;
	struct pbt_column columns[];
};

const struct pbt_field *pbt_format_field(const struct pbt_format *format, const char *name);

int pbt_layouts_create(const struct pbt_format *format, struct pbt_layout **main,
		       struct pbt_layout **extra);
struct pbt_layout *pbt_layout_described(const struct pbt_format *format);
void pbt_layout_free(struct pbt_layout *layout);
int pbt_layout_define(const struct pbt_layout *layout, struct pbtrace_instance *instance);
void pbt_layouts_exit(void);

/* table.c */
void pbt_column_find_shortcut(struct pbt_column *column);
size_t __pbt_layout_max(const struct pbt_layout *layout, const void *record);
u8 *pbt_layout_put(u8 *p, const struct pbt_layout *layout, const void *record, size_t max);

/* The most that pbt_layout_put() writes for this record. */
static inline size_t pbt_layout_max(const struct pbt_layout *layout, const void *record)
{
	return layout->nr_varying ? __pbt_layout_max(layout, record) : layout->fixed_max;
}

#endif
