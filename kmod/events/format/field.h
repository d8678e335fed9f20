/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A field of a tracepoint's record. What is inline here folds to constants for
 * a compiled event, and runs once, as it is, for any other.
 */
#ifndef PBT_FIELD_H
#define PBT_FIELD_H

#include <linux/compiler.h>
#include <linux/types.h>

enum pbt_kind {
	PBT_UNSIGNED,
	PBT_SIGNED,
	PBT_POINTER,
	PBT_CODE,		/* an address that has a symbol */
	PBT_DEV,
	PBT_TEXT,
	/* The rest are turned into text. */
	PBT_TEXT_POINTER,
	PBT_ARRAY,
	PBT_CPUMASK,
};

enum pbt_place {
	PBT_INLINE,
	PBT_DATA_LOC,		/* the field holds a size and an offset from the record */
	PBT_REL_LOC,		/* the same, from the field's end */
};

struct pbt_field {
	const char *name;
	u16 offset, size;
	u8 kind, place;
	u8 element_size;
	bool is_signed;
	u8 address;		/* what a byte array holds: see pbt_text_prepare() */
};

struct pbt_span {
	const void *data;
	unsigned int size;
};

#define pbt_same(a, b)		(!__builtin_strcmp(a, b))
#define pbt_holds(a, b)		(!!__builtin_strstr(a, b))
#define pbt_starts(a, literal)	(!__builtin_strncmp(a, literal, sizeof(literal) - 1))

static __always_inline bool pbt_is_number(const struct pbt_field *field)
{
	return field->kind < PBT_TEXT;
}

static __always_inline bool pbt_is_text(const struct pbt_field *field)
{
	return field->kind == PBT_TEXT || field->kind == PBT_TEXT_POINTER;
}

static __always_inline bool pbt_is_word_size(unsigned int size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

/* No type says so. A wrong guess costs one lookup and changes no value. */
static __always_inline bool pbt_names_code(const char *name)
{
	return pbt_holds(name, "call") || pbt_holds(name, "fun") || pbt_holds(name, "_ip") ||
	       pbt_same(name, "ip") || pbt_same(name, "fn") || pbt_same(name, "location") ||
	       pbt_same(name, "shrink");
}

/* A dynamic array does not say how large its elements are. Unknown ones are bytes. */
static __always_inline unsigned int pbt_element_size(const char *type)
{
	if (pbt_holds(type, "64[") || pbt_holds(type, "long[") || pbt_holds(type, "*["))
		return 8;
	if (pbt_holds(type, "32[") || pbt_holds(type, "int["))
		return 4;
	return pbt_holds(type, "16[") || pbt_holds(type, "short[") ? 2 : 1;
}

static __always_inline enum pbt_kind pbt_array_kind(const char *type, const struct pbt_field *field)
{
	if (pbt_holds(type, "char[") && !pbt_holds(type, "signed"))
		return PBT_TEXT;
	if (pbt_holds(type, "cpumask_t") ||
	    (pbt_same(type, "__data_loc unsigned long[]") && pbt_holds(field->name, "cpu")))
		return PBT_CPUMASK;
	return PBT_ARRAY;
}

static __always_inline enum pbt_kind pbt_scalar_kind(const char *type,
						     const struct pbt_field *field)
{
	if (pbt_same(type, "const char *") || pbt_same(type, "const char*"))
		return PBT_TEXT_POINTER;
	if (field->size == sizeof(long) && !field->is_signed && pbt_names_code(field->name))
		return PBT_CODE;
	if (pbt_holds(type, "*"))
		return PBT_POINTER;
	if (pbt_same(type, "dev_t"))
		return PBT_DEV;
	return field->is_signed ? PBT_SIGNED : PBT_UNSIGNED;
}

/*
 * @type is spelled as in struct trace_event_fields: "int", "char[16]" or
 * "__data_loc u8[]". @element_size applies to an array of fixed size.
 */
static __always_inline struct pbt_field pbt_field(const char *type, const char *name,
						  unsigned int offset, unsigned int size,
						  unsigned int element_size, bool is_signed)
{
	struct pbt_field field = { name, offset, size, .element_size = 1, .is_signed = is_signed };

	if (pbt_starts(type, "__data_loc") || pbt_starts(type, "__rel_loc")) {
		field.place = pbt_starts(type, "__data_loc") ? PBT_DATA_LOC : PBT_REL_LOC;
		field.element_size = pbt_element_size(type);
		field.kind = pbt_array_kind(type, &field);
	} else if (pbt_holds(type, "[")) {
		field.element_size = pbt_is_word_size(element_size) ? element_size : 1;
		field.kind = pbt_array_kind(type, &field);
	} else {
		field.kind = pbt_is_word_size(size) ? pbt_scalar_kind(type, &field) : PBT_ARRAY;
	}
	return field;
}

static __always_inline u64 pbt_load(const void *at, unsigned int size, bool is_signed)
{
	union { u8 b; u16 h; u32 w; u64 d; } as;

	if (size == 8) {
		__builtin_memcpy(&as.d, at, 8);
		return as.d;
	}
	if (size == 4) {
		__builtin_memcpy(&as.w, at, 4);
		return is_signed ? (s64)(s32)as.w : as.w;
	}
	if (size == 2) {
		__builtin_memcpy(&as.h, at, 2);
		return is_signed ? (s64)(s16)as.h : as.h;
	}
	__builtin_memcpy(&as.b, at, 1);
	return is_signed ? (s64)(s8)as.b : as.b;
}

static __always_inline u64 pbt_value(const struct pbt_field *field, const void *record)
{
	return pbt_load(record + field->offset, field->size, field->kind == PBT_SIGNED);
}

static __always_inline struct pbt_span pbt_contents(const struct pbt_field *field,
						    const void *record)
{
	u32 where;

	if (field->place == PBT_INLINE)
		return (struct pbt_span){ record + field->offset, field->size };
	where = pbt_load(record + field->offset, sizeof(where), false);
	if (field->place == PBT_REL_LOC)
		record += field->offset + sizeof(where);
	return (struct pbt_span){ record + (where & 0xffff), where >> 16 };
}

#endif
