/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What pbtrace_torture.ko writes and check-torture expects. Each CPU numbers its
 * events, and all of an event follows from its CPU and its number.
 */
#ifndef TORTURE_H
#define TORTURE_H

#include <linux/types.h>

/* TracePacket.for_testing, which Perfetto skips, and the fields of its TestEvent. */
enum { TORTURE_PACKET = 900 };
enum { TORTURE_BYTES = 1, TORTURE_NUMBER, TORTURE_CPU };

/* Longer than any chunk. */
#define TORTURE_BYTES_MAX	100000
#define TORTURE_PATTERN_SIZE	(TORTURE_BYTES_MAX + 256)

/* After one multiplication alone, neighbours would hardly ever both be packets, and so nest. */
static inline __u32 torture_hash(__u32 cpu, __u32 number)
{
	__u64 hash = ((__u64)cpu << 32 | number) * 0x9e3779b97f4a7c15ULL;

	return (hash ^ hash >> 32) * 0x9e3779b97f4a7c15ULL >> 32;
}

/* One event in four is a packet of the data source. The others are power:cpu_frequency. */
static inline _Bool torture_is_packet(__u32 hash)
{
	return hash >> 30 == 0;
}

static inline __u32 torture_size(__u32 hash)
{
	__u32 rarity = hash >> 17 & 0x1fff, bits = hash & 0x1ffff;

	return bits % (!rarity ? TORTURE_BYTES_MAX : rarity < 64 ? 2048 : 64);
}

static inline const __u8 *torture_bytes(const __u8 *pattern, __u32 hash)
{
	return pattern + (hash >> 8 & 0xff);
}

static inline void torture_fill(__u8 *pattern)
{
	for (__u32 i = 0; i < TORTURE_PATTERN_SIZE; i++)
		pattern[i] = torture_hash(i, i * i) >> 24;
}

#endif
