// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "read/ctf/folder.h"
#include "read/ctf/stream.h"

#define CTF_MAGIC	0xc1fc1fc1
#define WINDOW_MIN	(16 << 10)
/* Packets start at a multiple of this many bits. */
#define PACKET_ALIGN	64

/* In bytes, as metadata.c declares them. */
#define PACKET_END_TIME_AT	(4 + CTF_UUID_SIZE + 4 + 8 + 8)
#define PACKET_HEAD_MAX		(PACKET_END_TIME_AT + 5 * 8 + 4)

static void unmap_window(struct ctf_stream *stream)
{
	if (stream->window)
		munmap(stream->window, stream->window_size);
}

/*
 * A store to a page that has no block on a full disk raises SIGBUS. So the
 * blocks are allocated first, and then the pages are faulted in by a call that
 * can fail, for the filesystems that allocate late all the same.
 */
static void map_window(struct ctf_stream *stream, size_t needed)
{
	size_t page = getpagesize();
	size_t usual = MIN(MAX(2 * stream->window_size, WINDOW_MIN), stream->format->window_max);

	unmap_window(stream);
	stream->window_offset = stream->packet_offset / page * page;
	stream->window_size = roundup(MAX(usual, page + needed), page);
	errno = posix_fallocate(stream->fd, stream->window_offset, stream->window_size);
	if (errno)
		folder_write_failed(stream->name);
	stream->window = mmap(NULL, stream->window_size, PROT_READ | PROT_WRITE, MAP_SHARED,
			      stream->fd, stream->window_offset);
	if (stream->window == MAP_FAILED)
		folder_write_failed(stream->name);
	/* Kernels before 5.14 answer EINVAL. EFAULT stands for the SIGBUS. */
	if (madvise(stream->window, stream->window_size, MADV_POPULATE_WRITE) && errno != EINVAL) {
		errno = errno == EFAULT ? ENOSPC : errno;
		folder_write_failed(stream->name);
	}
}

static void open_packet(struct ctf_stream *stream, uint64_t time, size_t size)
{
	size_t needed = PACKET_HEAD_MAX + size + PACKET_ALIGN / 8;
	struct bit_cursor *cursor = &stream->cursor;
	uint64_t start;

	if (stream->packet_offset + needed > stream->window_offset + stream->window_size)
		map_window(stream, needed);
	start = stream->packet_offset - stream->window_offset;
	*cursor = (struct bit_cursor){ stream->window + start, 0, stream->format->big_endian };
	stream->packet_room = 8 * (stream->window_size - start);
	stream->last_time = time;

	bits_put(cursor, CTF_MAGIC, 32);
	bits_put_bytes(cursor, stream->format->uuid, CTF_UUID_SIZE);
	bits_put(cursor, stream_class_of(stream->cpu), 32);
	bits_put(cursor, stream->cpu, 64);
	bits_put(cursor, time, 64);
	cursor->at += 5 * 64;	/* for close_packet() */
	if (stream->cpu != NO_CPU)
		bits_put(cursor, stream->cpu, 32);
}

static void close_packet(struct ctf_stream *stream)
{
	struct bit_cursor patch = stream->cursor;
	uint64_t content_size = stream->cursor.at;

	bits_align(&stream->cursor, PACKET_ALIGN);
	patch.at = 8 * PACKET_END_TIME_AT;
	bits_put(&patch, stream->last_time, 64);
	bits_put(&patch, content_size, 64);
	bits_put(&patch, stream->cursor.at, 64);
	bits_put(&patch, stream->nr_closed++, 64);
	bits_put(&patch, stream->discarded, 64);
	stream->packet_offset += stream->cursor.at / 8;
}

/*
 * Readers place a loss between the end of one packet and the end of the next,
 * whose count is higher. So a packet ends where a gap starts, and the next as
 * soon as it can once the gap is over; and the first is empty, to count from.
 * No other may be empty, since Trace Compass stops reading a stream there.
 */
static void next_packet(struct ctf_stream *stream, uint64_t time, size_t size)
{
	close_packet(stream);
	open_packet(stream, stream->newly_discarded ? stream->last_time : time, size);
	stream->packet_expiry = stream->newly_discarded ? stream->gap_end : UINT64_MAX;
	stream->discarded += stream->newly_discarded;
	stream->newly_discarded = 0;
}

struct ctf_stream *stream_open(const struct ctf_format *format, uint32_t cpu, uint64_t time)
{
	struct ctf_stream *stream = must(calloc(1, sizeof(*stream)));

	stream->format = format;
	stream->cpu = cpu;
	if (cpu == NO_CPU)
		strcpy(stream->name, "other");
	else
		sprintf(stream->name, "channel0_%u", cpu);
	stream->fd = folder_create(stream->name);
	open_packet(stream, time, 0);
	return stream;
}

void stream_begin_event(struct ctf_stream *stream, uint32_t id, uint64_t time, size_t size)
{
	struct bit_cursor *cursor = &stream->cursor;

	size += HEADER_SIZE_MAX;
	if (cursor->at + 8 * size > stream->packet_room || time >= stream->packet_expiry)
		next_packet(stream, time, size);
	/* A reader takes a short time that is below the last for one wrap of its bits. */
	if (id < HEADER_EXTENDED && !((time - stream->last_time) >> HEADER_TIME_BITS)) {
		bits_put_pair(cursor, id, HEADER_ID_BITS, time, HEADER_TIME_BITS);
	} else {
		bits_put(cursor, HEADER_EXTENDED, HEADER_ID_BITS);
		bits_align(cursor, 8);
		bits_put(cursor, id, 32);
		bits_put(cursor, time, 64);
	}
	stream->last_time = time;
}

void stream_add_gap(struct ctf_stream *stream, uint64_t time, uint64_t end, uint64_t count)
{
	if (!count && time < stream->gap_end)
		return;
	if (!stream->newly_discarded)
		stream->last_time = time;
	/* CTF can only show a gap by its count, and at least one event was lost. */
	stream->newly_discarded += count ?: 1;
	stream->gap_end = MAX(stream->gap_end, end);
	stream->packet_expiry = 0;
}

void stream_close(struct ctf_stream *stream)
{
	/* No event is left to open a packet for a last gap, so the open one stretches over it. */
	if (!stream->nr_closed)
		next_packet(stream, stream->last_time, 0);
	stream->discarded += stream->newly_discarded;
	stream->last_time = MAX(stream->last_time, stream->gap_end);
	close_packet(stream);
	unmap_window(stream);
	if (ftruncate(stream->fd, stream->packet_offset) || close(stream->fd))
		folder_write_failed(stream->name);
	free(stream);
}
