// SPDX-License-Identifier: GPL-2.0
/* The encoder as a probe uses it: one check for room, a padded head, then the fields. */
#include <stdbool.h>

#include "encoder.h"

/* Built twice, with FLAT and NESTED named and PDEP set differently. */
#define pb_cpu_has_pdep() PDEP
#include <pbtrace/encode.h>

PB_INLINE __u8 *put_fields(__u8 *p, const struct event *e)
{
	__u8 *name;

	p = pb_put_varint_long(pb_put_tag(p, 3, PB_VARINT), e->address);
	p = pb_put_uint_quick(p, 4, e->size);
	p = pb_put_uint_quick(p, 5, e->flags);
	p = pb_put_uint_quick(p, 6, pb_zigzag(e->node));
	name = pb_open(p, 7, 1);
	pb_put_raw(name, e->name, sizeof(e->name));
	pb_close(name, name + e->name_length, 1);
	return name + e->name_length;
}

PB_INLINE size_t encode(const struct event *e, size_t count, __u8 *chunk, bool nested)
{
	size_t total = 0;
	__u8 *p = chunk;

	for (; count--; e++) {
		__u8 *outer, *inner;

		if (p + EVENT_MAX > chunk + CHUNK_SIZE) {
			total += p - chunk;
			p = chunk;
		}
		outer = nested ? pb_open(p, 2, 1) : p;
		p = pb_put_padded56(pb_put_tag(outer, 1, PB_VARINT), e->ns);
		p = pb_put_padded28(pb_put_tag(p, 2, PB_VARINT), e->pid);
		inner = nested ? pb_open(p, 93, 1) : p;
		p = put_fields(inner, e);
		if (nested) {
			pb_close(inner, p, 1);
			pb_close(outer, p, 1);
		}
	}
	return total + (p - chunk);
}

size_t FLAT(const struct event *events, size_t count, unsigned char *chunk)
{
	return encode(events, count, chunk, false);
}

size_t NESTED(const struct event *events, size_t count, unsigned char *chunk)
{
	return encode(events, count, chunk, true);
}
