// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "common/message.h"
#include "record/commands/options.h"
#include "record/relay.h"
#include "record/stream.h"

static const struct command_option option_table[] = {
	SESSION_OPTION, FILE_OPTIONS, STREAM_OPTIONS, {}
};

static int drain(int argc, char **argv)
{
	struct shared_options o = {};
	struct session session;
	struct stream stream;
	struct rings rings;

	next_own_option(argc, argv, &o);
	expect_operands(argc, argv, 0);
	if (o.trace.keep && !trace_rotates(&o.trace))
		die_usage("--keep counts numbered files; add --rotate-size or --rotate-time");

	o.run.session = &session;
	run_catch_signals();
	session_open(&session, o.session, 0);
	rings_init(&rings, &session);
	stream_create(&stream, &o.trace, &rings);
	rings_consume(&rings);
	if (!session.status.nr_rings && session_has(&session, PBTRACE_STATUS_ENABLED))
		notice("no event is on yet; try 'echo 1 > %s/%s/events/sched/enable'",
		       SESSIONS_PATH, o.session);
	relay_init();

	run_start(&o.run);
	trace_begin(&stream.trace);
	output_commit(&stream.trace.output);
	stream_follow(&stream, &o.run);
	stream_finish(&stream);
	return EXIT_SUCCESS;
}

COMMAND(drain, .options = option_table, .run = drain,
	.summary = "Stream a sysfs session to a file, starting with what it holds");
