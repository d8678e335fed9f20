/* SPDX-License-Identifier: GPL-2.0 */
/* Consuming a session into one file or a numbered series. */
#ifndef PBTRACE_STREAM_H
#define PBTRACE_STREAM_H

#include "record/run.h"
#include "record/trace.h"

struct stream {
	struct trace trace;
	unsigned int number;	/* of the current file, if they rotate */
	struct totals closed;	/* of the files before it */
};

void stream_create(struct stream *stream, const struct trace_options *options, struct rings *rings);

/* Both need the session consumed and the trace begun. */
void stream_follow(struct stream *stream, struct run *run);
void stream_finish(struct stream *stream);

#endif
