// SPDX-License-Identifier: GPL-2.0
/* Wraps chunks in Perfetto's compressed_packets. Each stands alone, so a cut file still opens. */
#include <libdeflate.h>
#include <pbtrace/encode.h>
#include <pbtrace/perfetto.h>
#include <stdlib.h>

#include "common/message.h"
#include "record/compress.h"

/* The drain must keep up with the machine, and higher levels gain little on protobuf. */
#define LEVEL		1
#define GROUP_BYTES	(128 << 10)

static size_t packet_max(const struct chunk *group, size_t count)
{
	return 2 * PB_FIELD_MAX + libdeflate_zlib_compress_bound(NULL, total_size(group, count));
}

static __u8 *compress_group(struct libdeflate_compressor *compressor, __u8 *start,
			    struct chunk *group, size_t count)
{
	size_t size = total_size(group, count);
	__u8 *limit = start + packet_max(group, count), *input = must(malloc(size)), *p = input;
	__u8 *packet = pb_open(start, PF_TRACE_PACKET, PB_SIZE_MAX);
	__u8 *stream = pb_open(packet, PF_PACKET_COMPRESSED, PB_SIZE_MAX);

	for (size_t i = 0; i < count; i++) {
		p = pb_put_raw(p, group[i].data, group[i].size);
		group[i].size = 0;
		group[i].continuation = i;
	}
	p = stream + libdeflate_zlib_compress(compressor, input, size, stream, limit - stream);
	pb_close(stream, p, PB_SIZE_MAX);
	pb_close(packet, p, PB_SIZE_MAX);
	free(input);
	group->data = start;
	group->size = p - start;
	return p;
}

#define for_each_group(at, length, chunks, count)					\
	for (size_t at = 0, length;							\
	     (length = first_batch((chunks) + at, (count) - at, GROUP_BYTES)); at += length)

void *compress_chunks(struct chunk *chunks, size_t count)
{
	struct libdeflate_compressor *compressor = must(libdeflate_alloc_compressor(LEVEL));
	size_t room = 0;
	__u8 *memory, *p;

	for_each_group(at, length, chunks, count)
		room += packet_max(chunks + at, length);
	memory = must(malloc(room));
	p = memory;
	for_each_group(at, length, chunks, count)
		p = compress_group(compressor, p, chunks + at, length);
	libdeflate_free_compressor(compressor);
	return memory;
}
