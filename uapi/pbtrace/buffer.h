/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * Protobuf encoding into a buffer of fixed size, checked field by field.
 * The first field that does not fit sets @overflow, and nothing more is stored.
 */
#ifndef _PBTRACE_BUFFER_H
#define _PBTRACE_BUFFER_H

#include <pbtrace/encode.h>

struct pb_buffer {
	__u8 *start;
	__u8 *pos;
	__u8 *end;
	_Bool overflow;
};

static inline struct pb_buffer pb_buffer(void *memory, unsigned long size)
{
	return (struct pb_buffer){ memory, memory, (__u8 *)memory + size, 0 };
}

static inline unsigned long pb_buffer_size(const struct pb_buffer *b)
{
	return b->pos - b->start;
}

static inline _Bool pb_buffer_fits(struct pb_buffer *b, unsigned long contents)
{
	unsigned long room = b->end - b->pos;

	b->overflow |= room < PB_FIELD_MAX || room - PB_FIELD_MAX < contents;
	return !b->overflow;
}

static inline void pb_add_uint(struct pb_buffer *b, __u32 field, __u64 value)
{
	if (pb_buffer_fits(b, 0))
		b->pos = pb_put_uint(b->pos, field, value);
}

static inline void pb_add_bytes(struct pb_buffer *b, __u32 field, const void *data,
				unsigned long size)
{
	if (pb_buffer_fits(b, size))
		b->pos = pb_put_bytes(b->pos, field, data, size);
}

static inline void pb_add_string(struct pb_buffer *b, __u32 field, const char *text)
{
	pb_add_bytes(b, field, text, __builtin_strlen(text));
}

/* Returns what pb_end() needs to close the nested message. */
static inline __u8 *pb_begin(struct pb_buffer *b, __u32 field)
{
	if (pb_buffer_fits(b, 0))
		b->pos = pb_open(b->pos, field, PB_SIZE_MAX);
	return b->pos;
}

static inline void pb_end(struct pb_buffer *b, __u8 *body)
{
	if (!b->overflow)
		b->pos = pb_close_compact(body, b->pos, PB_SIZE_MAX);
}

#endif /* _PBTRACE_BUFFER_H */
