// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "common/message.h"
#include "record/commands/options.h"
#include "record/flight.h"
#include "record/relay.h"

static const struct command_option option_table[] = { SESSION_OPTION, FILE_OPTIONS, {} };

static int snapshot(int argc, char **argv)
{
	struct shared_options o = {};
	struct session session;
	struct rings rings;

	next_own_option(argc, argv, &o);
	expect_operands(argc, argv, 0);
	run_catch_signals();
	session_open(&session, o.session, 0);
	if (!session.status.nr_rings)
		die("session %s holds nothing; first try 'echo 1 > %s/%s/events/sched/enable'",
		    o.session, SESSIONS_PATH, o.session);
	rings_init(&rings, &session);
	relay_init();
	flight_save(&o.trace, &rings, 0);
	if (session.status.lost && strcmp(session_get(&session, "mode"), "ring"))
		notice("session %s has dropped %llu events; in ring mode it keeps the newest",
		       o.session, (unsigned long long)session.status.lost);
	return EXIT_SUCCESS;
}

COMMAND(snapshot, .options = option_table, .run = snapshot,
	.summary = "Copy what a session holds while it goes on recording");
