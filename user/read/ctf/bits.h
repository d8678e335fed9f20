/* SPDX-License-Identifier: GPL-2.0 */
/*
 * CTF's integers, floats and strings, at any bit of a buffer. Nothing here
 * checks for room, and nothing changes a bit outside the value that it stores.
 */
#ifndef PBTRACE_READ_BITS_H
#define PBTRACE_READ_BITS_H

#include <endian.h>

#include "read/base/text.h"

struct bit_cursor {
	uint8_t *base;
	uint64_t at;	/* in bits */
	bool big_endian;
};

/* Little-endian CTF fills each byte from its lowest bit, and big-endian from its highest. */
static inline void bits_put_unaligned(struct bit_cursor *cursor, uint64_t value, unsigned int width)
{
	while (width) {
		unsigned int used = cursor->at % 8, count = width < 8 - used ? width : 8 - used;
		unsigned int shift = cursor->big_endian ? 8 - used - count : used;
		uint8_t *byte = &cursor->base[cursor->at / 8], mask = ((1U << count) - 1) << shift;
		uint8_t piece = cursor->big_endian ? value >> (width - count) : value;

		*byte = (*byte & ~mask) | (piece << shift & mask);
		if (!cursor->big_endian)
			value >>= count;
		cursor->at += count;
		width -= count;
	}
}

/* The low @width bits of @value, from 1 to 64. A signed value is its two's complement. */
static inline __attribute__((__always_inline__)) void
bits_put(struct bit_cursor *cursor, uint64_t value, unsigned int width)
{
	if (cursor->at % 8 || width % 8)
		return bits_put_unaligned(cursor, value, width);
	value = cursor->big_endian ? htobe64(value << (64 - width)) : htole64(value);
	memcpy(cursor->base + cursor->at / 8, &value, width / 8);
	cursor->at += width;
}

/* Two integers of up to 64 bits in all, as one: whole bytes take the fast path. */
static inline __attribute__((__always_inline__)) void
bits_put_pair(struct bit_cursor *cursor, uint64_t first, unsigned int first_width,
	      uint64_t second, unsigned int second_width)
{
	first &= (1ULL << first_width) - 1;
	second &= (1ULL << second_width) - 1;
	bits_put(cursor, cursor->big_endian ? first << second_width | second :
					      second << first_width | first,
		 first_width + second_width);
}

/* Pads with zeros to a multiple of @alignment bits, which is a power of two up to 64. */
static inline void bits_align(struct bit_cursor *cursor, unsigned int alignment)
{
	bits_put_unaligned(cursor, 0, -cursor->at & (alignment - 1));
}

/* Floats come as their bits, since a trip through the FPU could change a NaN. */
static inline void bits_put_float(struct bit_cursor *cursor, uint32_t bits)
{
	bits_put(cursor, bits, 32);
}

static inline void bits_put_double(struct bit_cursor *cursor, uint64_t bits)
{
	bits_put(cursor, bits, 64);
}

static inline void bits_put_bytes(struct bit_cursor *cursor, const void *data, size_t size)
{
	bits_align(cursor, 8);
	memcpy(cursor->base + cursor->at / 8, data, size);
	cursor->at += 8 * size;
}

/* @text holds no NUL. */
static inline void bits_put_string(struct bit_cursor *cursor, struct text text)
{
	bits_put_bytes(cursor, text.data, text.size);
	bits_put(cursor, 0, 8);
}

#endif
