/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The first pass over a trace, private to the reader.
 *
 * Events that can be read again where they lie are only indexed. Those from a
 * pipe or a compressed packet are copied to the spool. Whatever else has a
 * time (track events, samples, gaps, process lists) is rewritten there as an
 * ordinary event, so that the merge meets one form and no interned names.
 */
#ifndef PBTRACE_READ_SCAN_H
#define PBTRACE_READ_SCAN_H

#include "read/base/meter.h"
#include "read/trace/index.h"
#include "read/trace/info.h"
#include "read/trace/input.h"
#include "read/trace/profile.h"
#include "read/trace/schema.h"
#include "read/trace/sequence.h"
#include "read/trace/tasks.h"

#define EVENT_MAX (4 << 20)

struct gap {
	uint64_t time;
	uint64_t end;
	uint64_t count;
	uint32_t cpu;
};

struct scan_cpu {
	bool has_events;
	uint64_t first_time;
	uint64_t last_stat;	/* the count of lost events in the latest statistics */
	uint64_t lost;		/* by the statistics */
	uint64_t lost_in_gaps;
	struct gap flagged;	/* from the first bundle that admits a loss to the last */
};

struct scan {
	struct input *input;
	struct meter *meter;

	/* What it fills in. */
	struct trace_info *info;
	struct schema *schema;
	struct run_index *index;
	struct tasks *tasks;
	const char *problem;
	uint64_t problem_offset;

	struct scan_cpu cpus[TRACE_CPUS];

	/* The current packet of the file. */
	const uint8_t *packet;
	uint64_t packet_offset;
	bool inflating;		/* the bytes at hand came out of it */

	struct libdeflate_decompressor *inflater;
	uint8_t *inflated;
	size_t inflated_capacity;

	struct map synthetic_types;

	struct sequences sequences;
	struct profiles profiles;
	struct map tracks;
	struct pool track_pool;
	struct gap open_gap;
	uint64_t open_gap_track;

	uint64_t foreign_track_events;
	uint64_t foreign_samples;
};

/* The parts of a TracePacket that its payload may depend on. */
struct packet {
	struct pb_field payload;
	struct pb_field timestamp;
	struct pb_field interned;
	struct pb_field defaults;
	struct pb_field source;
	uint32_t clock;
	uint32_t sequence;
	uint32_t flags;
};

static inline bool is_on_boot_clock(const struct packet *packet, const struct sequence *sequence)
{
	uint32_t clock = packet->clock ?: sequence->default_clock;

	return packet->timestamp.number && (!clock || clock == PF_BOOTTIME);
}

/* An event that the reader makes up. Its fields are numbered in order, from 1. */
struct draft {
	uint64_t time;
	uint32_t cpu;
	int32_t pid;
	struct text group;
	struct text name;
	struct text source;
	enum event_role role;
	unsigned int nr_fields;
	struct draft_field {
		struct text name;
		enum pf_type type;
		struct field_value value;
	} fields[PF_DESCRIBED_FIELDS_MAX];
};

/* packet.c */
void scan_packets(struct scan *scan);

/* scan.c */
uint64_t scan_offset(const struct scan *scan, const uint8_t *at);
/* Ends the scan. @problem completes "FILE ... at byte N". */
void scan_stop(struct scan *scan, const uint8_t *at, const char *problem);
/* Each ends the scan if it returns false. */
bool scan_is_whole(struct scan *scan, struct pb_span message);
bool scan_has_room(struct scan *scan);
bool scan_allows_cpu(struct scan *scan, const uint8_t *at, uint64_t cpu);
/* An event at @time may be the first of the trace, or of its CPU. */
void scan_note_start(struct scan *scan, uint32_t cpu, uint64_t time);

/* bundle.c */
void scan_bundle(struct scan *scan, struct pb_span bundle);

/* draft.c. Fields beyond the last that fits are dropped. */
void draft_start(struct draft *draft, enum event_role role, struct text group, struct text name);
void draft_number(struct draft *draft, struct text name, enum pf_type type, uint64_t value);
void draft_text(struct draft *draft, struct text name, struct text value);
void draft_submit(struct scan *scan, const struct draft *draft);

/* loss.c */
void scan_gap(struct scan *scan, const struct gap *gap);
void scan_loss_flag(struct scan *scan, uint32_t cpu, uint64_t time);
void scan_loss_stats(struct scan *scan, struct pb_span stats);
void scan_loss_finish(struct scan *scan);

/* sample.c */
void scan_sample(struct scan *scan, const struct packet *packet);

/* system.c */
void scan_system_info(struct scan *scan, struct pb_span info);
void scan_attributes(struct scan *scan, struct pb_span attributes);
void scan_clocks(struct scan *scan, struct pb_span snapshot);
void scan_process_tree(struct scan *scan, const struct packet *packet);

/* track.c */
void scan_track_descriptor(struct scan *scan, struct pb_span descriptor);
void scan_track_event(struct scan *scan, const struct packet *packet);
void scan_tracks_finish(struct scan *scan);

#endif
