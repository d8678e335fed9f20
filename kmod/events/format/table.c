// SPDX-License-Identifier: GPL-2.0
/* The table-driven encoder, for every event that a probe does not encode inline. */
#include "events/format/layout.h"
#include "events/format/text.h"
#include "events/format/value.h"

static enum pbt_shortcut shortcut_for(const struct pbt_field *field, enum pf_type type)
{
	if (field->kind == PBT_TEXT && type == PF_TYPE_STRING)
		return PBT_AS_TEXT;
	if (!pbt_is_number(field) || field->kind == PBT_DEV || field->offset + field->size < 8 ||
	    IS_ENABLED(CONFIG_CPU_BIG_ENDIAN))
		return PBT_NO_SHORTCUT;
	if (type == PF_TYPE_FIXED64 && field->size != 8)
		return PBT_NO_SHORTCUT;
	if (type == PF_TYPE_FIXED64)
		return field->kind == PBT_CODE ? PBT_AS_CODE : PBT_AS_POINTER;
	if (field->kind == PBT_SIGNED)
		return type == PF_TYPE_SINT64 ? PBT_AS_ZIGZAG : PBT_AS_SIGNED;
	return field->kind == PBT_CODE ? PBT_NO_SHORTCUT : PBT_AS_UNSIGNED;
}

void pbt_column_find_shortcut(struct pbt_column *column)
{
	const struct pbt_field *field = &column->field;
	u8 tag[PB_TAG_MAX];
	enum pb_wire wire = column->type == PF_TYPE_STRING ? PB_BYTES :
			    column->type == PF_TYPE_FIXED64 ? PB_FIXED64 : PB_VARINT;

	if (!column->number || pb_put_tag(tag, column->number, wire) != tag + 1)
		return;
	column->tag = tag[0];
	column->shortcut = shortcut_for(field, column->type);
	if (column->shortcut != PBT_NO_SHORTCUT && column->shortcut != PBT_AS_TEXT) {
		column->word_at = field->offset + field->size - 8;
		column->shift = 64 - 8 * field->size;
	}
}

size_t __pbt_layout_max(const struct pbt_layout *layout, const void *record)
{
	const struct pbt_column *column = layout->columns + layout->first_varying;
	size_t max = layout->fixed_max;

	for (unsigned int left = layout->nr_varying; left; column++) {
		if (column->field.place == PBT_INLINE)
			continue;
		max += column->shortcut ? pbt_contents(&column->field, record).size :
					  pbt_text_max(&column->field, record);
		left--;
	}
	return max;
}

static noinline u8 *put_more(u8 *p, const struct pbt_column *column, const struct pbt_column *end,
			     const void *record)
{
	u8 *text = pb_open(p, PF_DESCRIBED_FIELDS_MAX, 2);

	for (p = text; column < end; column++) {
		p = pb_put_raw(p, column->field.name, strlen(column->field.name));
		*p++ = '=';
		p = pbt_put_text(p, &column->field, record);
		*p++ = ' ';
	}
	pb_close(text, --p, 2);
	return p;
}

static noinline u8 *put_column(u8 *p, const struct pbt_column *column, const void *record)
{
	unsigned int width;
	u8 *text;

	if (column->type != PF_TYPE_STRING)
		return pbt_put_number(p, column->number, column->type, &column->field, record);
	width = pbt_width(pbt_text_max(&column->field, record));
	text = pb_open(p, column->number, width);
	p = pbt_put_text(text, &column->field, record);
	pb_close(text, p, width);
	return p;
}

static __always_inline u8 *put_plain_text(u8 *size, struct pbt_span text)
{
	unsigned int width = pbt_width(text.size);
	u8 *end = pbt_copy_text(size + width, text, false);

	pb_close(size + width, end, width);
	return end;
}

/* The payload of an FtraceEvent. @max is from pbt_layout_max(), and below 16 KiB. */
u8 *pbt_layout_put(u8 *p, const struct pbt_layout *layout, const void *record, size_t max)
{
	const struct pbt_column *column = layout->columns, *end = column + layout->nr_columns;
	u8 *payload = p + layout->tag_size + pbt_width(max);

	pb_put_raw(p, layout->tag, sizeof(layout->tag));
	for (p = payload; column < end; column++) {
		u64 word = pbt_load(record + column->word_at, 8, false);
		u8 shortcut = column->shortcut;

		*p = column->tag;
		if (shortcut == PBT_AS_UNSIGNED) {
			p = pb_put_varint_quick(p + 1, word >> column->shift);
		} else if (shortcut == PBT_AS_POINTER) {
			p = pb_put_le64(p + 1, word);
		} else if (shortcut == PBT_AS_ZIGZAG) {
			p = pb_put_varint_quick(p + 1, pb_zigzag((s64)word >> column->shift));
		} else if (shortcut == PBT_AS_CODE) {
			pbt_note_code(word);
			p = pb_put_le64(p + 1, word);
		} else if (shortcut == PBT_AS_SIGNED) {
			p = pb_put_varint_quick(p + 1, (s64)word >> column->shift);
		} else if (shortcut == PBT_AS_TEXT) {
			p = put_plain_text(p + 1, pbt_contents(&column->field, record));
		} else if (column->number) {
			p = put_column(p, column, record);
		} else {
			p = put_more(p, column, end, record);
			break;
		}
	}
	pb_close(payload, p, pbt_width(max));
	return p;
}
