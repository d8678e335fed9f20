// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "common/message.h"
#include "common/units.h"
#include "record/processes.h"
#include "record/relay.h"
#include "record/stream.h"

/* How long the events of a quiet CPU wait for the file. */
#define NUDGE_NS (500 * NSEC_PER_MSEC)

void stream_create(struct stream *stream, const struct trace_options *options, struct rings *rings)
{
	*stream = (struct stream){ .number = trace_rotates(options) };
	trace_open(&stream->trace, options, rings, stream->number);
}

static bool file_is_done(const struct trace *trace)
{
	const struct trace_options *options = trace->options;

	/* Each gets some chunks, however small the limit. */
	return trace->totals.bytes &&
	       ((options->rotate_bytes && trace->output.size >= options->rotate_bytes) ||
		(options->rotate_ns && monotonic_ns() - trace->begun_ns >= options->rotate_ns));
}

static void end_file(struct stream *stream)
{
	/* Again, for the command lines of those that began meanwhile. */
	session_refresh(stream->trace.rings->session);
	add_processes(&stream->trace);
	totals_add(&stream->closed, trace_end(&stream->trace));
}

static void rotate(struct stream *stream)
{
	struct trace *trace = &stream->trace;

	end_file(stream);
	trace_open(trace, trace->options, trace->rings, ++stream->number);
	trace_begin(trace);
	output_commit(&trace->output);
}

static uint64_t room_in_file(const struct trace *trace)
{
	uint64_t limit = trace->options->rotate_bytes ?: UINT64_MAX;

	return limit > trace->output.size ? limit - trace->output.size : 0;
}

static size_t take_batch(void *rings, struct chunk *batch, size_t max_bytes)
{
	return rings_take(rings, batch, max_bytes);
}

/* Every run of chunks stands alone, so a file may end after any of them. */
static void write_batch(void *to, const struct chunk *batch, size_t count)
{
	struct stream *stream = to;

	for (size_t step; count; batch += step, count -= step) {
		if (file_is_done(&stream->trace))
			rotate(stream);
		step = first_batch(batch, count, room_in_file(&stream->trace));
		trace_add(&stream->trace, batch, step);
		rings_release(stream->trace.rings, batch, step);
	}
}

static void drain_published(struct stream *stream)
{
	struct rings *rings = stream->trace.rings;

	rings_begin_pass(rings);
	relay_run(&(struct relay){
		take_batch, rings, write_batch, stream, stream->trace.options->compress
	});
}

void stream_follow(struct stream *stream, struct run *run)
{
	uint64_t rotate_ns = stream->trace.options->rotate_ns;
	uint64_t period = rotate_ns && rotate_ns < NUDGE_NS ? rotate_ns : NUDGE_NS;
	uint64_t nudge_at = monotonic_ns() + period;

	drain_published(stream);
	while (run_wait(run, nudge_at)) {
		if (run_take_snapshot_request())
			notice("SIGUSR2 saves a snapshot only with --ring");
		if (monotonic_ns() >= nudge_at) {
			session_call(run->session, PBTRACE_NUDGE, NULL);
			nudge_at = monotonic_ns() + period;
			run_show_progress(run, stream->closed.bytes + stream->trace.output.size);
		}
		drain_published(stream);
	}
}

void stream_finish(struct stream *stream)
{
	const char *path = stream->trace.options->path;
	struct rings *rings = stream->trace.rings;
	char *last;

	/* A full ring has no chunk in which to tell of its losses until it has been drained. */
	drain_published(stream);
	session_call(rings->session, PBTRACE_FLUSH, NULL);
	drain_published(stream);
	for (unsigned int cpu = 0; cpu < rings->nr_cpus; cpu++)
		trace_count_lost(&stream->trace, cpu, rings_untold_loss(rings, cpu));
	end_file(stream);

	if (!stream->number) {
		totals_report(stream->closed, path, true);
		return;
	}
	path = numbered_path(path, stream->number);
	last = format_text("%u files, ending with %s", stream->number, path);
	totals_report(stream->closed, last, true);
	free(last);
	free((char *)path);
}
