// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <pbtrace/perfetto.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/message.h"
#include "common/units.h"
#include "record/compress.h"
#include "record/frames.h"
#include "record/header.h"
#include "record/processes.h"
#include "record/trace.h"
#include "record/write.h"

#define OWN_BUFFER_SIZE	(8 * OWN_PACKET_MAX)
#define LOG_STEP	(64 << 10)

static void write_chunks(struct trace *trace, const struct chunk *chunks, size_t count)
{
	struct iovec parts[BATCH_CHUNKS], *part = parts;

	for (size_t i = 0; i < count; i++)
		if (chunks[i].size)
			*part++ = (struct iovec){ (void *)chunks[i].data, chunks[i].size };
	write_all(&trace->output, parts, part - parts);
}

static void write_bytes(struct trace *trace, const void *data, size_t size, bool compress)
{
	struct chunk chunk = { data, size };
	void *packet = size && compress ? compress_chunks(&chunk, 1) : NULL;

	write_chunks(trace, &chunk, 1);
	free(packet);
}

static void write_own(struct trace *trace, bool compress)
{
	if (trace->own.overflow)
		die("a packet of the header is over %d bytes", OWN_PACKET_MAX);
	write_bytes(trace, trace->own.start, pb_buffer_size(&trace->own), compress);
	trace->own.pos = trace->own.start;
}

__u8 *trace_packet(struct trace *trace)
{
	if (trace->own.end - trace->own.pos < OWN_PACKET_MAX)
		write_own(trace, trace->options->compress);
	return pb_begin(&trace->own, PF_TRACE_PACKET);
}

/* Reads to the end, since only that is sure to be the end of a packet. */
static void copy_log(struct trace *trace, unsigned long request, uint64_t *cursor)
{
	struct pbtrace_read read = { .cursor = *cursor };
	size_t size = 0;
	char *log = NULL;

	do {
		log = must(realloc(log, size + LOG_STEP));
		read.buffer = (uintptr_t)(log + size);
		read.size = LOG_STEP;
		session_call(trace->rings->session, request, &read);
		size += read.size;
	} while (read.size == LOG_STEP);
	*cursor = read.cursor;
	if (request == PBTRACE_DEFINITIONS)
		name_user_frames(&log, &size);
	write_bytes(trace, log, size, trace->options->compress);
	free(log);
}

void trace_open(struct trace *trace, const struct trace_options *options, struct rings *rings,
		unsigned int number)
{
	char *numbered = number ? numbered_path(options->path, number) : NULL;

	*trace = (struct trace){ .options = options, .rings = rings };
	output_open(&trace->output, numbered ?: options->path);
	trace->lost_on = must(calloc(rings->nr_cpus, sizeof(*trace->lost_on)));
	trace->own = pb_buffer(must(malloc(OWN_BUFFER_SIZE)), OWN_BUFFER_SIZE);
	free(numbered);

	/* The oldest goes first, so that there are never more than were asked for. */
	if (options->keep && number > options->keep) {
		numbered = numbered_path(options->path, number - options->keep);
		unlink(numbered);
		free(numbered);
	}
}

void trace_begin(struct trace *trace)
{
	session_refresh(trace->rings->session);
	trace->begun_ns = monotonic_ns();
	add_opening(trace);
	write_own(trace, false);
	add_header(trace);
	add_processes(trace);
	write_own(trace, trace->options->compress);
}

void trace_count_lost(struct trace *trace, unsigned int cpu, uint64_t count)
{
	trace->lost_on[cpu] += count;
	trace->totals.lost += count;
}

void trace_add(struct trace *trace, const struct chunk *chunks, size_t count)
{
	/* The chunks were published after all that they refer to was in these logs. */
	copy_log(trace, PBTRACE_DEFINITIONS, &trace->definitions_at);
	copy_log(trace, PBTRACE_SYMBOLS, &trace->symbols_at);
	write_chunks(trace, chunks, count);

	for (size_t i = 0; i < count; i++) {
		trace->totals.events += chunks[i].events;
		trace_count_lost(trace, chunks[i].cpu, chunks[i].lost);
	}
	trace->totals.bytes = trace->output.size;
}

/* Leaves no file, unless it has been committed. */
void trace_discard(struct trace *trace)
{
	output_close(&trace->output);
	free(trace->lost_on);
	free(trace->own.start);
}

struct totals trace_end(struct trace *trace)
{
	add_footer(trace);
	write_own(trace, trace->options->compress);

	trace->totals.bytes = trace->output.size;
	trace_discard(trace);
	return trace->totals;
}

void totals_add(struct totals *sum, struct totals more)
{
	sum->events += more.events;
	sum->lost += more.lost;
	sum->bytes += more.bytes;
}

void totals_report(struct totals totals, const char *where, bool viewable)
{
	notice("%" PRIu64 " events, %" PRIu64 " lost%s, %s in %s%s", totals.events, totals.lost,
	       totals.lost ? " (try a larger buffer or fewer events)" : "",
	       show_size(totals.bytes).text, strcmp(where, "-") ? where : "standard output",
	       viewable && strcmp(where, "-") ?
	       "; view it with 'pbtrace open' or at https://ui.perfetto.dev" : "");
}
