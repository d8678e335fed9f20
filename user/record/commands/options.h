/* SPDX-License-Identifier: GPL-2.0 */
/* The options that the recording commands share. */
#ifndef PBTRACE_OPTIONS_H
#define PBTRACE_OPTIONS_H

#include "common/command.h"
#include "record/run.h"
#include "record/trace.h"

enum {
	OPTION_COMPRESS = OPTION_LONG_ONLY,
	OPTION_ROTATE_SIZE,
	OPTION_ROTATE_TIME,
	OPTION_KEEP,
	OPTION_OWN
};

#define SESSION_OPTION \
	{ "session", 's', "NAME", "the session in sysfs (default: default)" }
#define FILE_OPTIONS \
	{ "output", 'o', "FILE", "the trace (default: trace.pftrace); - is standard output" }, \
	{ "compress", OPTION_COMPRESS, NULL, "compress the file; Perfetto opens it as it is" }
#define STREAM_OPTIONS \
	{ "duration", 'd', "TIME", "stop after 5, 5s, 250ms, 2m..." }, \
	{ "rotate-size", OPTION_ROTATE_SIZE, "SIZE", "begin a new numbered file at this size" }, \
	{ "rotate-time", OPTION_ROTATE_TIME, "TIME", "begin a new numbered file this often" }, \
	{ "keep", OPTION_KEEP, "COUNT", "delete all but the newest numbered files" }

struct shared_options {
	const char *session;
	struct trace_options trace;
	struct run run;
};

/* Like next_option(), but keeps the shared ones to itself. */
int next_own_option(int argc, char **argv, struct shared_options *options);

#endif
