/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* The small messages of Perfetto's that both the module and the tool write. */
#ifndef _PBTRACE_MESSAGES_H
#define _PBTRACE_MESSAGES_H

#include <pbtrace/buffer.h>
#include <pbtrace/perfetto.h>

/* An entry of one of InternedData's tables. Returns what pb_end() needs. */
static inline __u8 *pf_begin_entry(struct pb_buffer *b, __u32 table, __u64 id)
{
	__u8 *entry = pb_begin(b, table);

	pb_add_uint(b, PF_ENTRY_IID, id);
	return entry;
}

static inline void pf_intern_bytes(struct pb_buffer *b, __u32 table, __u64 id, const void *data,
				   unsigned long size)
{
	__u8 *entry = pf_begin_entry(b, table, id);

	pb_add_bytes(b, PF_ENTRY_TEXT, data, size);
	pb_end(b, entry);
}

static inline void pf_intern_string(struct pb_buffer *b, __u32 table, __u64 id, const char *text)
{
	pf_intern_bytes(b, table, id, text, __builtin_strlen(text));
}

/* A field of an event that describes itself. @type_name may be NULL. */
static inline void pf_describe_field(struct pb_buffer *b, const char *name, __u32 number,
				     enum pf_type type, const char *type_name)
{
	__u8 *field = pb_begin(b, PF_MESSAGE_FIELD);

	pb_add_string(b, PF_FIELD_NAME, name);
	pb_add_uint(b, PF_FIELD_NUMBER, number);
	pb_add_uint(b, PF_FIELD_TYPE, type);
	if (type_name)
		pb_add_string(b, PF_FIELD_TYPE_NAME, type_name);
	pb_end(b, field);
}

/* A track of the whole machine, inside a packet. */
static inline void pf_describe_track(struct pb_buffer *b, __u64 uuid, const char *name)
{
	__u8 *track = pb_begin(b, PF_PACKET_TRACK_DESCRIPTOR);

	pb_add_uint(b, PF_TRACK_UUID, uuid);
	pb_add_string(b, PF_TRACK_NAME, name);
	pb_end(b, track);
}

#endif /* _PBTRACE_MESSAGES_H */
