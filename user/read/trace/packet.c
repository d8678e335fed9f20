// SPDX-License-Identifier: GPL-2.0
/* Takes a trace apart into packets, and hands each to the part of the scan that knows it. */
#include <inttypes.h>
#include <libdeflate.h>
#include <stdlib.h>

#include "common/message.h"
#include "read/trace/scan.h"

#define PROGRESS_STEP (1 << 20)

static void scan_packet(struct scan *scan, struct pb_span message);

static enum libdeflate_result inflate_packets(struct scan *scan, struct pb_span in, size_t *size)
{
	bool gzip = span_size(in) && *in.pos == 0x1f;
	enum libdeflate_result result;

	if (!scan->inflater) {
		scan->inflater = must(libdeflate_alloc_decompressor());
		scan->inflated_capacity = 64 << 10;
		scan->inflated = must(malloc(scan->inflated_capacity));
	}
	for (;;) {
		result = (gzip ? libdeflate_gzip_decompress : libdeflate_zlib_decompress)
			(scan->inflater, in.pos, span_size(in), scan->inflated,
			 scan->inflated_capacity, size);
		if (result != LIBDEFLATE_INSUFFICIENT_SPACE ||
		    scan->inflated_capacity >= PACKET_MAX)
			return result;
		scan->inflated_capacity *= 2;
		free(scan->inflated);
		scan->inflated = must(malloc(scan->inflated_capacity));
	}
}

static void scan_compressed(struct scan *scan, struct pb_span compressed)
{
	enum libdeflate_result result;
	struct pb_span packets;
	struct pb_field field;
	size_t size;

	if (scan->inflating)
		return scan_stop(scan, compressed.pos, "has one compressed packet inside another");
	result = inflate_packets(scan, compressed, &size);
	if (result == LIBDEFLATE_INSUFFICIENT_SPACE)
		return scan_stop(scan, compressed.pos,
				 "has a packet that unpacks to over the limit of 32 MiB");
	if (result != LIBDEFLATE_SUCCESS)
		return scan_stop(scan, compressed.pos, "has a damaged compressed packet");

	scan->inflating = true;
	packets = (struct pb_span){ scan->inflated, scan->inflated + size };
	while (!scan->problem && pb_get_field(&packets, &field))
		if (field.number == PF_TRACE_PACKET)
			scan_packet(scan, field.bytes);
	scan_is_whole(scan, packets);
	scan->inflating = false;
}

static void packet_take(struct packet *packet, const struct pb_field *field)
{
	switch (field->number) {
	case PF_PACKET_TIMESTAMP:
		packet->timestamp = *field;
		break;
	case PF_PACKET_INTERNED_DATA:
		packet->interned = *field;
		break;
	case PF_PACKET_DEFAULTS:
		packet->defaults = *field;
		break;
	case PBTRACE_PACKET_SOURCE:
		packet->source = *field;
		break;
	case PF_PACKET_CLOCK_ID:
		packet->clock = field->value;
		break;
	case PF_PACKET_SEQUENCE_ID:
		packet->sequence = field->value;
		break;
	case PF_PACKET_SEQUENCE_FLAGS:
		packet->flags = field->value;
		break;
	}
}

static void scan_sequence_state(struct scan *scan, const struct packet *packet)
{
	struct pb_span interned = packet->interned.bytes;
	struct pb_field entry;

	if (packet->flags & PF_STATE_CLEARED) {
		sequence_clear(&scan->sequences, packet->sequence);
		profile_clear(&scan->profiles, packet->sequence);
	}
	if (packet->source.number)
		sequence_set_source(&scan->sequences, packet->sequence,
				    span_text(packet->source.bytes));
	if (packet->defaults.number) {
		sequence_set_defaults(&scan->sequences, packet->sequence, packet->defaults.bytes);
		profile_set_defaults(&scan->profiles, packet->sequence, packet->defaults.bytes);
	}
	if (!packet->interned.number || !scan_is_whole(scan, interned))
		return;
	sequence_define(&scan->sequences, packet->sequence, interned);
	profile_define(&scan->profiles, packet->sequence, interned);
	for_each_pb_field(entry, interned)
		if (entry.number == PF_INTERNED_KERNEL_SYMBOLS && scan_has_room(scan))
			schema_add_symbol(scan->schema, entry.bytes);
}

/* Any field of a packet comes here, and most are no payload that we know. */
static void scan_payload(struct scan *scan, const struct packet *packet)
{
	struct pb_span bytes = packet->payload.bytes;

	switch (packet->payload.number) {
	case PF_PACKET_FTRACE_EVENTS:
		return scan_bundle(scan, bytes);
	case PF_PACKET_TRACK_EVENT:
		return scan_track_event(scan, packet);
	case PF_PACKET_TRACK_DESCRIPTOR:
		return scan_track_descriptor(scan, bytes);
	case PF_PACKET_PERF_SAMPLE:
		return scan_sample(scan, packet);
	case PF_PACKET_PROCESS_TREE:
		return scan_process_tree(scan, packet);
	case PF_PACKET_FTRACE_STATS:
		return scan_loss_stats(scan, bytes);
	case PF_PACKET_CLOCK_SNAPSHOT:
		return scan_clocks(scan, bytes);
	case PF_PACKET_SYSTEM_INFO:
		return scan_system_info(scan, bytes);
	case PF_PACKET_TRACE_ATTRIBUTES:
		return scan_attributes(scan, bytes);
	case PF_PACKET_COMPRESSED:
		return scan_compressed(scan, bytes);
	case PF_PACKET_ZSTD_COMPRESSED:
		return scan_stop(scan, bytes.pos, "uses Zstandard, which pbtrace does not read,");
	}
}

static void scan_packet(struct scan *scan, struct pb_span message)
{
	struct pb_span rest = message;
	struct packet packet = {};
	struct pb_field field;

	while (pb_get_field(&rest, &field))
		packet_take(&packet, &field);
	if (!scan_is_whole(scan, rest))
		return;
	if (packet.timestamp.value >= TIME_MAX)
		return scan_stop(scan, message.pos, "has an impossible time");
	scan_sequence_state(scan, &packet);
	for (rest = message; !scan->problem && pb_get_field(&rest, &packet.payload);)
		if (packet.payload.wire == PB_BYTES)
			scan_payload(scan, &packet);
}

static void tell_left_out(const struct scan *scan, uint64_t count, const char *what)
{
	if (count)
		notice("%s: left out %" PRIu64 " %s or on another clock", scan->input->name,
		       count, what);
}

void scan_packets(struct scan *scan)
{
	struct input *input = scan->input;
	uint64_t next_progress = 0;
	struct pb_span packet;

	while (!scan->problem) {
		scan->problem_offset = input->offset;
		if (!input_next(input, &packet, &scan->problem))
			break;
		scan->packet = packet.pos;
		scan->packet_offset = input->offset - span_size(packet);
		scan_packet(scan, packet);
		if (input->offset >= next_progress) {
			next_progress = input->offset + PROGRESS_STEP;
			meter_show(scan->meter, "indexing", input->offset, input->size);
		}
	}
	scan_tracks_finish(scan);
	scan_loss_finish(scan);
	progress_clear();
	tell_left_out(scan, scan->foreign_track_events, "track events of an older form");
	tell_left_out(scan, scan->foreign_samples, "samples without a stack");

	sequences_free(&scan->sequences);
	profiles_free(&scan->profiles);
	map_clear(&scan->synthetic_types, NULL);
	libdeflate_free_decompressor(scan->inflater);
	free(scan->inflated);
}
