// SPDX-License-Identifier: GPL-2.0
/*
 * Names for user frames. The kernel defines each as a mapping and an offset in
 * that mapping's file, in a packet of its own and after the mapping's packet.
 */
#include <pbtrace/decode.h>
#include <pbtrace/messages.h>
#include <pbtrace/perfetto_stacks.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/map.h"
#include "common/message.h"
#include "record/binary.h"
#include "record/frames.h"

#define PACKET_MAX (8 << 10)

/* By sequence and mapping. They stay, since each later file of the session needs them again. */
static struct map binaries;

static const struct binary *binary_of(__u64 key, struct pb_span mapping, struct pb_field path)
{
	struct binary *binary = map_get(&binaries, key);
	char *text;

	if (binary)
		return binary;
	binary = must(malloc(sizeof(*binary)));
	text = must(strndup((const char *)path.bytes.pos, path.value));
	binary_load(binary, &(struct mapped_file){
		text, pb_find_field(mapping, PBTRACE_MAPPING_PID).value,
		pb_find_field(mapping, PBTRACE_MAPPING_INODE).value,
		pb_find_field(mapping, PBTRACE_MAPPING_SIZE).value,
	});
	free(text);
	map_put(&binaries, key, binary);
	return binary;
}

/* The build id takes the place of our own fields, and lets other tools find symbols later. */
static bool rewrite_mapping(struct pb_buffer *b, __u64 sequence, struct pb_span interned)
{
	struct pb_span mapping = pb_find_field(interned, PF_INTERNED_MAPPINGS).bytes;
	struct pb_span path_entry = pb_find_field(interned, PF_INTERNED_MAPPING_PATHS).bytes;
	struct pb_field path = pb_find_field(path_entry, PF_ENTRY_TEXT);
	__u64 id = pb_find_field(mapping, PF_ENTRY_IID).value;
	const struct binary *binary;
	__u8 *entry;

	if (!path.number || !pb_find_field(mapping, PBTRACE_MAPPING_INODE).number)
		return false;
	binary = binary_of(sequence << 32 | id, mapping, path);
	pf_intern_bytes(b, PF_INTERNED_MAPPING_PATHS, id, path.bytes.pos, path.value);
	if (binary->build_id_size)
		pf_intern_bytes(b, PF_INTERNED_BUILD_IDS, id, binary->build_id,
				binary->build_id_size);
	entry = pf_begin_entry(b, PF_INTERNED_MAPPINGS, id);
	if (binary->build_id_size)
		pb_add_uint(b, PF_MAPPING_BUILD_ID, id);
	pb_add_uint(b, PF_MAPPING_PATH, id);
	pb_end(b, entry);
	return true;
}

static bool rewrite_frame(struct pb_buffer *b, __u64 sequence, struct pb_span frame)
{
	__u64 mapping = pb_find_field(frame, PF_FRAME_MAPPING).value, id, address;
	const struct binary *binary = map_get(&binaries, sequence << 32 | mapping);
	const char *name;
	__u8 *entry;

	if (!binary)
		return false;
	id = pb_find_field(frame, PF_ENTRY_IID).value;
	address = binary_address(binary, pb_find_field(frame, PF_FRAME_ADDRESS).value);
	name = binary_function(binary, address);
	if (name)
		pf_intern_string(b, PF_INTERNED_FUNCTION_NAMES, id, name);
	entry = pf_begin_entry(b, PF_INTERNED_FRAMES, id);
	if (name)
		pb_add_uint(b, PF_FRAME_FUNCTION, id);
	pb_add_uint(b, PF_FRAME_MAPPING, mapping);
	pb_add_uint(b, PF_FRAME_ADDRESS, address);
	pb_end(b, entry);
	return true;
}

/* False for a packet that is right as it is. */
static bool rewrite_packet(struct pb_buffer *b, struct pb_span packet)
{
	struct pb_span interned = pb_find_field(packet, PF_PACKET_INTERNED_DATA).bytes;
	__u32 sequence = pb_find_field(packet, PF_PACKET_SEQUENCE_ID).value;
	struct pb_field frame = pb_find_field(interned, PF_INTERNED_FRAMES);
	__u8 *outer = pb_begin(b, PF_TRACE_PACKET), *inner;

	pb_add_uint(b, PF_PACKET_SEQUENCE_ID, sequence);
	inner = pb_begin(b, PF_PACKET_INTERNED_DATA);
	if (frame.number ? !rewrite_frame(b, sequence, frame.bytes) :
			   !rewrite_mapping(b, sequence, interned))
		return false;
	pb_end(b, inner);
	pb_end(b, outer);
	return !b->overflow;
}

void name_user_frames(char **definitions, size_t *size)
{
	struct pb_span rest = { (__u8 *)*definitions, (__u8 *)*definitions + *size };
	char *original = *definitions;
	const __u8 *start = rest.pos;
	struct pb_field packet;
	FILE *named;

	if (!*size)
		return;
	named = must(open_memstream(definitions, size));
	for (; pb_get_field(&rest, &packet); start = rest.pos) {
		__u8 memory[PACKET_MAX];
		struct pb_buffer b = pb_buffer(memory, sizeof(memory));

		if (rewrite_packet(&b, packet.bytes))
			fwrite(b.start, 1, pb_buffer_size(&b), named);
		else
			fwrite(start, 1, rest.pos - start, named);
	}
	if (ferror(named) | fclose(named))
		die("out of memory");
	free(original);
}
