/* SPDX-License-Identifier: GPL-2.0 */
/* One trace file that stands alone: header, definitions, chunks, footer. */
#ifndef PBTRACE_TRACE_H
#define PBTRACE_TRACE_H

#include <pbtrace/buffer.h>

#include "record/output.h"
#include "record/rings.h"

/* The most that one trace_packet() may hold. */
#define OWN_PACKET_MAX	(32 << 10)

struct trace_options {
	const char *path;
	bool compress;
	uint64_t rotate_bytes, rotate_ns;
	unsigned int keep;		/* numbered files; 0 for all */
	const char *unattached;		/* events that were asked for in vain */
};

static inline bool trace_rotates(const struct trace_options *options)
{
	return options->rotate_bytes || options->rotate_ns;
}

struct totals {
	uint64_t events, lost, bytes;
};

struct trace {
	const struct trace_options *options;
	struct rings *rings;
	struct output output;
	struct totals totals;
	uint64_t *lost_on;		/* each CPU */
	uint64_t begun_ns;
	uint64_t definitions_at, symbols_at, last_cgroup;
	struct pb_buffer own;		/* our packets, on their way out */
};

/* Numbered unless @number is 0. Nothing on disk changes before output_commit(). */
void trace_open(struct trace *trace, const struct trace_options *options, struct rings *rings,
		unsigned int number);
void trace_begin(struct trace *trace);
/* At most a batch, which is written as it is. */
void trace_add(struct trace *trace, const struct chunk *chunks, size_t count);
void trace_count_lost(struct trace *trace, unsigned int cpu, uint64_t count);
struct totals trace_end(struct trace *trace);
void trace_discard(struct trace *trace);

/* For the packets that the tool writes itself: returns what pb_end() needs. */
__u8 *trace_packet(struct trace *trace);

void totals_add(struct totals *sum, struct totals more);
void totals_report(struct totals totals, const char *where, bool viewable);

#endif
