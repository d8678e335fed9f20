// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "common/message.h"
#include "common/units.h"
#include "record/flight.h"
#include "record/header.h"

#define PROGRESS_NS NSEC_PER_SEC

static void add_copy(struct trace *trace, const struct rings_copy *copy)
{
	for (size_t from = 0, to = 0; from < copy->count; from = to) {
		for (size_t bytes = 0; to < copy->count; bytes += copy->chunks[to++].size)
			if (!copy->chunks[to].continuation &&
			    (bytes >= BATCH_BYTES || to - from > BATCH_CHUNKS / 2))
				break;
		trace_add(trace, copy->chunks + from, to - from);
	}
}

void flight_save(const struct trace_options *options, struct rings *rings, unsigned int number,
		 const char *cause)
{
	struct session *session = rings->session;
	struct pbtrace_status status;
	struct rings_copy copy;
	struct trace trace;
	char *path;

	/* A trigger that fires from here on may lie past the copy, so it stays for the next. */
	session_refresh(session);
	status = session->status;
	session_call(session, PBTRACE_FLUSH, NULL);
	/* Into memory first: a slow disk must cost neither the past nor new events. */
	rings_copy(rings, &copy);

	trace_open(&trace, options, rings, number);
	if (status.flags & PBTRACE_STATUS_TRIGGERED) {
		session_call(session, PBTRACE_REARM, NULL);
		cause = status.trigger_cause;
	}
	trace_begin(&trace);
	output_commit(&trace.output);
	if (cause)
		add_trigger(&trace, status.trigger_ns ?: status.boot_ns, cause);
	add_copy(&trace, &copy);
	rings_copy_free(&copy);

	path = must(strdup(trace.output.path));
	if (status.flags & PBTRACE_STATUS_TRIGGERED)
		notice("triggered by %s", cause);
	totals_report(trace_end(&trace), path, !number);
	free(path);
}

/* Nanoseconds until the pending trigger is to be saved. */
static uint64_t time_to_save(const struct session *session, uint64_t after_ns)
{
	uint64_t since = session->status.boot_ns - session->status.trigger_ns;

	if (!session_has(session, PBTRACE_STATUS_TRIGGERED))
		return UINT64_MAX;
	if ((int64_t)since < 0)
		return after_ns;
	return since >= after_ns || session_has(session, PBTRACE_STATUS_CROWDED) ? 0 :
										   after_ns - since;
}

void flight_follow(const struct trace_options *options, struct rings *rings, struct run *run,
		   uint64_t after_ns)
{
	struct session *session = rings->session;
	unsigned int number = 0;
	uint64_t left = 0;

	while (run_wait(run, monotonic_ns() + (left < PROGRESS_NS ? left : PROGRESS_NS))) {
		bool requested = run_take_snapshot_request();

		session_refresh(session);
		left = time_to_save(session, after_ns);
		if (!left && session->status.boot_ns - session->status.trigger_ns < after_ns)
			notice("saving early, before the buffer drops events; a larger -b would hold all of --after");
		if (!left || requested)
			flight_save(options, rings, ++number, "SIGUSR2");
		run_show_progress(run, 0);
	}
	session_try_set(session, "enable", "0");
	session_refresh(session);
	if (run_take_snapshot_request() || session_has(session, PBTRACE_STATUS_TRIGGERED))
		flight_save(options, rings, ++number, "SIGUSR2");
}
