// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "common/message.h"
#include "common/units.h"
#include "record/flight.h"
#include "record/header.h"
#include "record/loan.h"
#include "record/relay.h"

#define PROGRESS_NS NSEC_PER_SEC

static size_t take_batch(void *from, struct chunk *batch, size_t max_bytes)
{
	struct rings_copy *rest = from;
	size_t count = first_batch(rest->chunks, rest->count, max_bytes);

	for (size_t i = 0; i < count; i++, rest->count--)
		batch[i] = *rest->chunks++;
	return count;
}

static void write_batch(void *trace, const struct chunk *batch, size_t count)
{
	trace_add(trace, batch, count);
}

static void move_into(struct trace *trace, struct rings_copy *copy)
{
	struct rings_copy rest = *copy;

	relay_run(&(struct relay){
		take_batch, &rest, write_batch, trace, trace->options->compress
	});
	rings_copy_free(copy);
}

/* Triggers are deaf until this, so the file goes on up to here and holds any that were missed. */
static void rearm(struct rings *rings, struct rings_copy *newer)
{
	session_call(rings->session, PBTRACE_REARM, NULL);
	session_call(rings->session, PBTRACE_FLUSH, NULL);
	rings_copy_newer(rings, newer);
}

static void begin_file(struct trace *trace, const struct trace_options *options,
		       struct rings *rings, unsigned int number, uint64_t asked_ns)
{
	trace_open(trace, options, rings, number);
	trace_begin(trace);
	if (number)
		add_trigger(trace, asked_ns, "SIGUSR2");
}

/* A file gets its name only once it is known to be right. A pipe cannot take anything back. */
static void write_asked(struct trace *trace, const struct trace_options *options,
			struct rings *rings, unsigned int number)
{
	uint64_t asked_ns = rings->session->status.boot_ns;
	struct rings_copy past;
	struct loan loan;

	if (names_stream(options->path)) {
		rings_copy(rings, &past);
	} else {
		loan_begin(&loan, rings, &past);
		begin_file(trace, options, rings, number, asked_ns);
		move_into(trace, &past);
		if (loan_end(&loan, &past)) {
			output_commit(&trace->output);
			return;
		}
		trace_discard(trace);
	}
	begin_file(trace, options, rings, number, asked_ns);
	output_commit(&trace->output);
	move_into(trace, &past);
}

/* Into memory first: until the trigger is armed again, a slow disk would cost new events. */
static void write_triggered(struct trace *trace, const struct trace_options *options,
			    struct rings *rings, unsigned int number,
			    const struct pbtrace_status *fired)
{
	struct rings_copy past, newer;

	rings_copy(rings, &past);
	trace_open(trace, options, rings, number);
	rearm(rings, &newer);
	trace_begin(trace);
	output_commit(&trace->output);
	add_trigger(trace, fired->trigger_ns, fired->trigger_cause);
	move_into(trace, &past);
	move_into(trace, &newer);
	notice("triggered by %s", fired->trigger_cause);
}

static void save(const struct trace_options *options, struct rings *rings, unsigned int number,
		 const struct pbtrace_status *fired)
{
	struct trace trace;
	char *path;

	session_call(rings->session, PBTRACE_FLUSH, NULL);
	if (fired)
		write_triggered(&trace, options, rings, number, fired);
	else
		write_asked(&trace, options, rings, number);
	path = must(strdup(trace.output.path));
	totals_report(trace_end(&trace), path, !number);
	free(path);
}

void flight_save(const struct trace_options *options, struct rings *rings, unsigned int number)
{
	struct pbtrace_status status = rings->session->status;

	save(options, rings, number, status.flags & PBTRACE_STATUS_TRIGGERED ? &status : NULL);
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

static bool can_number(const struct trace_options *options, const char *cause)
{
	if (!names_stream(options->path))
		return true;
	notice("no snapshot for '%s', since numbered files need -o FILE", cause);
	return false;
}

/* Anyone can fire a ring session through sysfs, even one that writes to a pipe. */
static void save_trigger(const struct trace_options *options, struct rings *rings,
			 unsigned int *number)
{
	if (can_number(options, rings->session->status.trigger_cause))
		flight_save(options, rings, ++*number);
	else
		session_call(rings->session, PBTRACE_REARM, NULL);
}

/* Leaves a pending trigger alone, so that it still gets all its time. */
static void answer_request(const struct trace_options *options, struct rings *rings,
			   unsigned int *number)
{
	if (!run_take_snapshot_request())
		return;
	session_refresh(rings->session);
	if (can_number(options, "SIGUSR2"))
		save(options, rings, ++*number, NULL);
}

void flight_follow(const struct trace_options *options, struct rings *rings, struct run *run,
		   uint64_t after_ns)
{
	struct session *session = rings->session;
	unsigned int number = 0;
	uint64_t left = 0;

	while (run_wait(run, monotonic_ns() + (left < PROGRESS_NS ? left : PROGRESS_NS))) {
		answer_request(options, rings, &number);
		session_refresh(session);
		left = time_to_save(session, after_ns);
		if (!left && session->status.boot_ns - session->status.trigger_ns < after_ns)
			notice("saving early, as the buffer is filling; raise -b or lower --after");
		if (!left)
			save_trigger(options, rings, &number);
		run_show_progress(run, 0);
	}
	session_try_set(session, "enable", "0");
	answer_request(options, rings, &number);
	session_refresh(session);
	if (session_has(session, PBTRACE_STATUS_TRIGGERED))
		save_trigger(options, rings, &number);
}
