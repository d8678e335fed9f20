/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * Protobuf encoding for the kernel and for userspace.
 *
 * Each pb_put_*() stores at a cursor and returns the next one. None checks for
 * room: the caller does that once for a whole message. <pbtrace/buffer.h> is
 * the checked form.
 */
#ifndef _PBTRACE_ENCODE_H
#define _PBTRACE_ENCODE_H

#include <asm/byteorder.h>
#include <linux/types.h>

#define PB_INLINE static inline __attribute__((__always_inline__))

enum pb_wire {
	PB_VARINT	= 0,
	PB_FIXED64	= 1,
	PB_BYTES	= 2,
	PB_FIXED32	= 5,
};

#define PB_TAG_MAX	5
#define PB_VARINT_MAX	10
/* A field of any wire type, less the contents of a PB_BYTES one. */
#define PB_FIELD_MAX	(PB_TAG_MAX + PB_VARINT_MAX)
/* The widest reserved size. It counts up to 256 MiB, as far as Perfetto reads. */
#define PB_SIZE_MAX	4
/* How far past the cursor that they return the loopless encoders may store. */
#define PB_SLACK	8

/* Define this first, on x86-64, to say whether BMI2 is present and fast. */
#ifndef pb_cpu_has_pdep
#define pb_cpu_has_pdep() 0
#endif

PB_INLINE __u8 *pb_put_raw(__u8 *p, const void *data, unsigned long size)
{
	__builtin_memcpy(p, data, size);
	return p + size;
}

PB_INLINE __u8 *pb_put_le32(__u8 *p, __u32 value)
{
	__le32 le = __cpu_to_le32(value);

	return pb_put_raw(p, &le, sizeof(le));
}

PB_INLINE __u8 *pb_put_le64(__u8 *p, __u64 value)
{
	__le64 le = __cpu_to_le64(value);

	return pb_put_raw(p, &le, sizeof(le));
}

PB_INLINE __u64 pb_zigzag(__s64 value)
{
	return (__u64)value << 1 ^ (__u64)(value >> 63);
}

/* The smallest code. Also an element of a packed field. */
static inline __u8 *pb_put_varint(__u8 *p, __u64 value)
{
	for (; value >= 0x80; value >>= 7)
		*p++ = value | 0x80;
	*p = value;
	return p + 1;
}

/* Moves each 7 of the low 56 bits into a byte of their own. */
PB_INLINE __u64 pb_spread(__u64 x)
{
#ifdef __x86_64__
	static const __u64 sevens = 0x7f7f7f7f7f7f7f7fULL;

	if (pb_cpu_has_pdep()) {
		__asm__("pdep %2, %1, %0" : "=r"(x) : "r"(x), "m"(sevens));
		return x;
	}
#endif
	x = (x & 0x000000000fffffffULL) | (x & 0x00fffffff0000000ULL) << 4;
	x += (x & 0x0fffc0000fffc000ULL) * 3;
	return x + (x & 0x3f803f803f803f80ULL);
}

/* All ten bytes: for negative numbers and kernel addresses, which need them. */
PB_INLINE __u8 *pb_put_varint_long(__u8 *p, __u64 value)
{
	pb_put_le64(p, pb_spread(value) | 0x8080808080808080ULL);
	p[8] = value >> 56 | 0x80;
	p[9] = value >> 63;
	return p + PB_VARINT_MAX;
}

/* The bytes of a value from 1 to 2^56 - 1, as a word. @extra gets their number, less one. */
PB_INLINE __u64 pb_varint56(__u64 value, __u64 *extra)
{
	__u64 x, top;

#ifdef __x86_64__
	static const __u64 sevens = 0x7f7f7f7f7f7f7f7fULL, more = 0x8080808080808080ULL;

	if (pb_cpu_has_pdep()) {
		/* The bytes below the top set bit are the ones that continue. */
		__asm__("pdep %[sevens], %[value], %[x]\n\t"
			"lzcnt %[x], %[top]\n\t"
			"xor $63, %k[top]\n\t"
			"bzhi %[top], %[more], %[value]"
			: [x] "=&r"(x), [top] "=&r"(top), [value] "+r"(value)
			: [sevens] "m"(sevens), [more] "m"(more) : "cc");
		*extra = top / 8;
		return x | value;
	}
#endif
	x = pb_spread(value);
	top = 63 - __builtin_clzll(x);
	*extra = top / 8;
	return x | (0x8080808080808080ULL & ((1ULL << top) - 1));
}

PB_INLINE __u8 *pb_put_varint56(__u8 *p, __u64 value)
{
	__u64 extra;

	pb_put_le64(p, pb_varint56(value, &extra));
	return p + extra + 1;
}

/* No loop, so values of mixed lengths cost few mispredicted branches. */
PB_INLINE __u8 *pb_put_varint_quick(__u8 *p, __u64 value)
{
	if (__builtin_expect(value < 0x80, 1)) {
		*p = value;
		return p + 1;
	}
	if (__builtin_expect(value >> 56 != 0, 0))
		return pb_put_varint_long(p, value);
	return pb_put_varint56(p, value);
}

/* Exactly @width bytes, which must hold @value. */
PB_INLINE __u8 *pb_put_padded(__u8 *p, __u32 value, unsigned int width)
{
	for (; width > 1; width--, value >>= 7)
		*p++ = value | 0x80;
	*p = value;
	return p + 1;
}

/* As pb_put_padded() to eight bytes, without a loop. */
PB_INLINE __u8 *pb_put_padded56(__u8 *p, __u64 value)
{
	return pb_put_le64(p, pb_spread(value) | 0x0080808080808080ULL);
}

/* Likewise, to four. */
PB_INLINE __u8 *pb_put_padded28(__u8 *p, __u32 value)
{
	return pb_put_le32(p, pb_spread(value) | 0x00808080);
}

/* A constant @field folds into immediate stores. */
PB_INLINE __u8 *pb_put_tag(__u8 *p, __u32 field, enum pb_wire wire)
{
	__u32 tag = field << 3 | wire;

	if (tag < 1 << 7)
		return pb_put_padded(p, tag, 1);
	if (tag < 1 << 14)
		return pb_put_padded(p, tag, 2);
	return pb_put_varint(p, tag);
}

/* Also int32 and int64: C's conversion extends the sign as protobuf asks. */
PB_INLINE __u8 *pb_put_uint(__u8 *p, __u32 field, __u64 value)
{
	return pb_put_varint(pb_put_tag(p, field, PB_VARINT), value);
}

PB_INLINE __u8 *pb_put_uint_quick(__u8 *p, __u32 field, __u64 value)
{
	return pb_put_varint_quick(pb_put_tag(p, field, PB_VARINT), value);
}

/* Also float, given its bit pattern: the kernel has no floating point. */
PB_INLINE __u8 *pb_put_fixed32(__u8 *p, __u32 field, __u32 value)
{
	return pb_put_le32(pb_put_tag(p, field, PB_FIXED32), value);
}

/* Also double, given its bit pattern. */
PB_INLINE __u8 *pb_put_fixed64(__u8 *p, __u32 field, __u64 value)
{
	return pb_put_le64(pb_put_tag(p, field, PB_FIXED64), value);
}

PB_INLINE __u8 *pb_put_bytes(__u8 *p, __u32 field, const void *data, unsigned long size)
{
	return pb_put_raw(pb_put_varint(pb_put_tag(p, field, PB_BYTES), size), data, size);
}

/*
 * Opens a nested message or a packed field, reserving @width bytes for its
 * size. The result is both the cursor and the @body to give to pb_close().
 */
PB_INLINE __u8 *pb_open(__u8 *p, __u32 field, unsigned int width)
{
	return pb_put_tag(p, field, PB_BYTES) + width;
}

PB_INLINE void pb_close(__u8 *body, const __u8 *end, unsigned int width)
{
	pb_put_padded(body - width, end - body, width);
}

/* Closes a message, moving a short one back over the size bytes that it does not need. */
static inline __u8 *pb_close_compact(__u8 *body, __u8 *end, unsigned int width)
{
	unsigned long size = end - body;

	if (size >= 0x80) {
		pb_close(body, end, width);
		return end;
	}
	body -= width;
	*body++ = size;
	__builtin_memmove(body, end - size, size);
	return body + size;
}

#endif /* _PBTRACE_ENCODE_H */
