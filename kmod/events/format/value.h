/* SPDX-License-Identifier: GPL-2.0 */
/* The encoding of one field, for compiled and table-driven events alike. */
#ifndef PBT_VALUE_H
#define PBT_VALUE_H

#include <linux/types.h>
#include <linux/kdev_t.h>
#include <pbtrace/source.h>

#include "core/symbols.h"
#include "events/format/cold.h"
#include "events/format/field.h"

/* A tag below field 2048, and a varint or a size. */
#define PBT_NUMBER_MAX		(2 + PB_VARINT_MAX)
#define PBT_TEXT_OVERHEAD	4

__pbt_cold void pbt_value_note_symbol(unsigned long address);

static __always_inline void pbt_note_code(unsigned long address)
{
	if (unlikely(!pbt_symbol_known(address)))
		pbt_cold_call(pbt_value_note_symbol, address);
}

/* The type that an event which describes itself gives to the field. */
static __always_inline enum pf_type pbt_described_type(const struct pbt_field *field)
{
	if (field->kind == PBT_POINTER || field->kind == PBT_CODE)
		return PF_TYPE_FIXED64;
	if (field->kind == PBT_SIGNED)
		return PF_TYPE_SINT64;
	return pbt_is_number(field) ? PF_TYPE_UINT64 : PF_TYPE_STRING;
}

static __always_inline u8 *pbt_put_number(u8 *p, u32 number, enum pf_type type,
					  const struct pbt_field *field, const void *record)
{
	u64 value = pbt_value(field, record);

	if (field->kind == PBT_CODE)
		pbt_note_code(value);
	if (field->kind == PBT_DEV)
		value = new_encode_dev(value);
	if (type == PF_TYPE_FIXED64)
		return pb_put_fixed64(p, number, value);
	if (field->kind == PBT_CODE || (field->kind == PBT_POINTER && (s64)value < 0))
		return pb_put_varint_long(pb_put_tag(p, number, PB_VARINT), value);
	return pb_put_uint_quick(p, number, type == PF_TYPE_SINT64 ? pb_zigzag(value) : value);
}

/*
 * Copies up to the first NUL, a word at a time. @padded says that the bytes up
 * to the next whole word may be read, and that a NUL comes before they end.
 */
static __always_inline u8 *pbt_copy_text(u8 *p, struct pbt_span text, bool padded)
{
	const u64 ones = 0x0101010101010101ULL;
	const u8 *from = text.data, *end = from + text.size;

	if (!padded && text.size < 8) {
		while (from < end && *from)
			*p++ = *from++;
		return p;
	}
	for (; from < end; from += 8, p += 8) {
		u64 word, zeros;

		/* The last word overlaps the one before. */
		if (!padded && end - from < 8) {
			p -= 8 - (end - from);
			from = end - 8;
		}
		word = le64_to_cpu((__force __le64)pbt_load(from, 8, false));
		zeros = (word - ones) & ~word & ones << 7;
		if (zeros) {
			/* What follows the NUL may be stale, and the reader maps the chunk. */
			pb_put_le64(p, word & (zeros ^ (zeros - 1)));
			return p + __builtin_ctzll(zeros) / 8;
		}
		pb_put_le64(p, word);
	}
	return p;
}

/* The size bytes that a message of at most @size needs. */
static __always_inline unsigned int pbt_width(size_t size)
{
	return size < 128 ? 1 : 2;
}

#endif
