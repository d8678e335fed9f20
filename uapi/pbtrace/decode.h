/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* Protobuf decoding that never reads outside the span it is given. */
#ifndef _PBTRACE_DECODE_H
#define _PBTRACE_DECODE_H

#include <pbtrace/encode.h>

#define PB_NUMBER_MAX	((1U << 29) - 1)

struct pb_span {
	const __u8 *pos;
	const __u8 *end;
};

struct pb_field {
	__u32 number;
	enum pb_wire wire;
	__u64 value;		/* of a PB_BYTES field, its size */
	struct pb_span bytes;	/* empty for the other wire types */
};

PB_INLINE __s64 pb_unzigzag(__u64 value)
{
	return (__s64)(value >> 1) ^ -(__s64)(value & 1);
}

/* Also an element of a packed field. On failure @in is left as it was. */
PB_INLINE _Bool pb_get_varint(struct pb_span *in, __u64 *value)
{
	const __u8 *p = in->pos;
	__u64 sum = 0;

	for (unsigned int shift = 0; shift < 64 && p < in->end; shift += 7) {
		sum |= (__u64)(*p & 0x7f) << shift;
		if (*p++ < 0x80) {
			in->pos = p;
			*value = sum;
			return 1;
		}
	}
	return 0;
}

PB_INLINE _Bool pb_get_fixed(struct pb_span *in, unsigned int size, __u64 *value)
{
	if (in->end - in->pos < (long)size)
		return 0;
	*value = 0;
	for (unsigned int i = 0; i < size; i++)
		*value |= (__u64)in->pos[i] << 8 * i;
	in->pos += size;
	return 1;
}

/*
 * Takes the next field of a message. False at the end of @in, and at damage,
 * where in->pos stays short of in->end, on the first byte of the bad field.
 */
PB_INLINE _Bool pb_get_field(struct pb_span *in, struct pb_field *field)
{
	struct pb_span rest = *in;
	__u64 tag;

	if (!pb_get_varint(&rest, &tag) || !(tag >> 3) || tag >> 3 > PB_NUMBER_MAX)
		return 0;
	field->number = tag >> 3;
	field->wire = (enum pb_wire)(tag & 7);
	field->bytes = (struct pb_span){ rest.pos, rest.pos };

	if (field->wire == PB_VARINT) {
		if (!pb_get_varint(&rest, &field->value))
			return 0;
	} else if (field->wire == PB_BYTES) {
		if (!pb_get_varint(&rest, &field->value) ||
		    field->value > (__u64)(rest.end - rest.pos))
			return 0;
		field->bytes = (struct pb_span){ rest.pos, rest.pos + field->value };
		rest.pos = field->bytes.end;
	} else if (field->wire == PB_FIXED64) {
		if (!pb_get_fixed(&rest, 8, &field->value))
			return 0;
	} else if (field->wire != PB_FIXED32 || !pb_get_fixed(&rest, 4, &field->value)) {
		return 0;
	}
	*in = rest;
	return 1;
}

#define for_each_pb_field(field, message) \
	for (struct pb_span field##_rest = (message); pb_get_field(&field##_rest, &(field));)

/* The last field @number of @message. If there is none, its number is 0 and it is empty. */
static inline struct pb_field pb_find_field(struct pb_span message, __u32 number)
{
	struct pb_field field, found = { .bytes = { message.pos, message.pos } };

	for_each_pb_field(field, message)
		if (field.number == number)
			found = field;
	return found;
}

#endif /* _PBTRACE_DECODE_H */
