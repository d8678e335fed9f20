/* SPDX-License-Identifier: GPL-2.0 */
/* One stream file of a CTF trace: packets of events, written through a mapping. */
#ifndef PBTRACE_READ_STREAM_H
#define PBTRACE_READ_STREAM_H

#include "read/ctf/bits.h"
#include "read/trace/event.h"

#define CTF_UUID_SIZE 16

/* The compact event header. Its largest id says that the full id and time follow. */
#define HEADER_ID_BITS		5
#define HEADER_TIME_BITS	27
#define HEADER_EXTENDED		((1 << HEADER_ID_BITS) - 1)
#define HEADER_SIZE_MAX		(1 + 4 + 8)

/* A stream for what belongs to no CPU has no cpu_id in its packets. */
enum { STREAM_CLASS_CPU, STREAM_CLASS_OTHER, NR_STREAM_CLASSES };

struct ctf_format {
	uint8_t uuid[CTF_UUID_SIZE];
	bool big_endian;
	size_t window_max;	/* how much of each file to map at once */
};

struct ctf_stream {
	const struct ctf_format *format;
	char name[32];
	int fd;
	uint32_t cpu;

	uint8_t *window;
	size_t window_size;
	uint64_t window_offset;

	/* Its base is the start of the open packet. */
	struct bit_cursor cursor;
	uint64_t packet_offset;
	uint64_t packet_room;	/* in bits */
	uint64_t packet_expiry;	/* it takes no event from this time on */
	uint64_t nr_closed;
	uint64_t last_time;
	uint64_t discarded;
	uint64_t newly_discarded;	/* since the last event */
	uint64_t gap_end;
};

static inline unsigned int stream_class_of(uint32_t cpu)
{
	return cpu == NO_CPU ? STREAM_CLASS_OTHER : STREAM_CLASS_CPU;
}

struct ctf_stream *stream_open(const struct ctf_format *format, uint32_t cpu, uint64_t time);

/* Writes an event's header. Up to @size bytes may follow, at stream->cursor. */
void stream_begin_event(struct ctf_stream *stream, uint32_t id, uint64_t time, size_t size);

/* A @count of 0 is unknown, and is part of any gap that is still going on. */
void stream_add_gap(struct ctf_stream *stream, uint64_t time, uint64_t end, uint64_t count);
void stream_close(struct ctf_stream *stream);

#endif
