// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/message.h"
#include "common/units.h"
#include "record/choice.h"
#include "record/commands/options.h"
#include "record/flight.h"
#include "record/relay.h"
#include "record/stream.h"

#define DEFAULT_AFTER_NS	(100 * NSEC_PER_MSEC)
#define DEFAULT_SNAPSHOTS	10

enum {
	OPTION_RING = OPTION_OWN, OPTION_TRIGGER, OPTION_AFTER, OPTION_CGROUP, OPTION_OWN_SYSCALLS,
	OPTION_STACKS, OPTION_BLOCKED, OPTION_SAMPLE,
};

struct record_options {
	struct shared_options shared;
	struct request *requests;
	size_t nr_requests;
	const char *pids, *cgroup, *cpus, *sample_rate;
	uint64_t buffer_bytes, after_ns;
	bool ring, follow, own_syscalls, blocked, has_trigger, has_after;
};

static const struct command_option option_table[] = {
	{ "events", 'e', "EVENTS",
	  "sched_switch, irq, 'kmem:*', syscall:read, kprobe:vfs_read..." },
	{ "filter", 'f', "TEST", "keep only those of the last -e that pass, like 'ret < 0'" },
	{ "stacks", OPTION_STACKS, NULL, "a kernel stack with each event of the last -e" },
	{ "blocked", OPTION_BLOCKED, NULL, "the function and kernel stack in which threads sleep" },
	{ "sample", OPTION_SAMPLE, "HZ", "kernel and user stacks of what runs, like 997 or 4kHz" },
	{ "pid", 'p', "PIDS", "only these processes or threads" },
	{ "follow", 'F', NULL, "only COMMAND (or PIDS) and their descendants" },
	{ "cgroup", OPTION_CGROUP, "PATH", "only the threads in this cgroup and below" },
	{ "cpus", 'C', "LIST", "only these CPUs, like 0,2-3" },
	{ "own-syscalls", OPTION_OWN_SYSCALLS, NULL, "record this tool's system calls too" },
	{ "buffer", 'b', "SIZE", "for each CPU, like 512K or 8M" },
	FILE_OPTIONS,
	STREAM_OPTIONS,
	{ "ring", OPTION_RING, NULL, "keep the newest events; save on SIGUSR2, triggers and exit" },
	{ "trigger", OPTION_TRIGGER, "WHEN",
	  "'wakeup > 20ms', 'syscall > 1s', mark or EVENT [if TEST]" },
	{ "after", OPTION_AFTER, "TIME", "record this long after a trigger (default: 100ms)" },
	{}
};

static const char *need_text(const char *option, const char *text)
{
	if (!text[strspn(text, ", \t\r\n")])
		die_usage("%s is empty; see 'pbtrace record --help'", option);
	return text;
}

static const char *join(const char *list, const char *more)
{
	return list ? format_text("%s,%s", list, more) : more;
}

static void take_option(int key, struct record_options *o)
{
	switch (key) {
	case 'e':
		o->requests[o->nr_requests++] = (struct request){ REQUEST_EVENTS, optarg };
		break;
	case 'f':
		o->requests[o->nr_requests++] = (struct request){ REQUEST_FILTER, optarg };
		break;
	case OPTION_STACKS:
		o->requests[o->nr_requests++] = (struct request){ REQUEST_STACKS };
		break;
	case OPTION_SAMPLE:
		o->sample_rate = need_text("--sample", optarg);
		break;
	case OPTION_TRIGGER:
		o->requests[o->nr_requests++] = (struct request){ REQUEST_TRIGGER, optarg };
		o->has_trigger = true;
		break;
	case 'p':
		o->pids = join(o->pids, need_text("-p", optarg));
		break;
	case 'C':
		o->cpus = join(o->cpus, need_text("-C", optarg));
		break;
	case OPTION_CGROUP:
		o->cgroup = need_text("--cgroup", optarg);
		break;
	case 'b':
		o->buffer_bytes = parse_size("-b", optarg);
		break;
	case OPTION_AFTER:
		o->after_ns = parse_time_ns("--after", optarg);
		o->has_after = true;
		break;
	default:
		o->follow |= key == 'F';
		o->ring |= key == OPTION_RING;
		o->blocked |= key == OPTION_BLOCKED;
		o->own_syscalls |= key == OPTION_OWN_SYSCALLS;
	}
}

static void check_options(const struct record_options *o, bool has_command)
{
	bool rotates = trace_rotates(&o->shared.trace);

	if ((o->has_trigger || o->has_after) && !o->ring)
		die_usage("--trigger and --after belong to a flight recorder; add --ring");
	if (o->ring && rotates)
		die_usage("--ring saves numbered files itself; leave out the --rotate options");
	if (o->has_trigger && names_stream(o->shared.trace.path))
		die_usage("triggers save numbered files; name them with -o FILE");
	if (o->shared.trace.keep && !o->ring && !rotates)
		die_usage("--keep needs a series; add --rotate-size, --rotate-time or --ring");
	if (o->follow && !has_command && !o->pids)
		die_usage("-F needs something to follow; add -- COMMAND or -p PID");
}

static void add_stack_sources(struct session *session, const struct record_options *o)
{
	/* Perfetto knows of a sleep only from the scheduler's events. */
	if (o->blocked)
		session_set(session, "set_event", "sched:sched_switch sched:sched_waking blocked");
	if (o->sample_rate) {
		char *source = format_text("sample=%s", o->sample_rate);

		if (session_try_set(session, "set_event", source))
			die_usage("%s", session_error(session));
		free(source);
	}
}

static void configure(struct session *session, struct record_options *o)
{
	const char *pids = o->pids;
	char number[24];

	if (o->buffer_bytes) {
		snprintf(number, sizeof(number), "%" PRIu64, (o->buffer_bytes + 1023) / 1024);
		session_set(session, "buffer_kb", number);
	}
	if (o->follow && o->shared.run.child) {
		snprintf(number, sizeof(number), "%d", o->shared.run.child);
		pids = join(pids, number);
	}
	session_set(session, "mode", o->ring ? "ring" : "stream");
	session_set(session, "follow", o->follow ? "1" : "0");
	session_set(session, "own_syscalls", o->own_syscalls ? "1" : "0");
	session_set(session, "pids", pids ?: "");
	session_set(session, "cgroup", o->cgroup ?: "");
	session_set(session, "cpus", o->cpus ?: "");

	o->shared.trace.unattached = choose(session, o->requests, o->nr_requests);
	if (o->shared.trace.unattached)
		notice("could not attach %s", o->shared.trace.unattached);
	add_stack_sources(session, o);
}

static void record_stream(struct stream *stream, struct run *run)
{
	rings_consume(stream->trace.rings);
	session_set(run->session, "enable", "1");
	/* The header is slow, so it goes first; a command that cannot run changes no file. */
	trace_begin(&stream->trace);
	run_start(run);
	output_commit(&stream->trace.output);
	stream_follow(stream, run);
	session_try_set(run->session, "enable", "0");
}

static void record_ring(struct stream *stream, struct run *run, uint64_t after_ns)
{
	const struct trace_options *options = stream->trace.options;
	struct rings *rings = stream->trace.rings;
	bool is_file = stream->trace.output.is_file;

	/* A file's draft would lie about for days, whereas closing a pipe ends its reader. */
	if (is_file)
		trace_discard(&stream->trace);
	session_set(run->session, "enable", "1");
	run_start(run);
	flight_follow(options, rings, run, after_ns);
	if (is_file)
		stream_create(stream, options, rings);
	rings_consume(rings);
	trace_begin(&stream->trace);
	output_commit(&stream->trace.output);
}

static int record(int argc, char **argv)
{
	struct record_options o = {
		.requests = must(calloc(argc, sizeof(*o.requests))), .after_ns = DEFAULT_AFTER_NS,
	};
	struct run *run = &o.shared.run;
	struct session session;
	struct stream stream;
	struct rings rings;
	int key;

	while ((key = next_own_option(argc, argv, &o.shared)) >= 0)
		take_option(key, &o);
	check_options(&o, optind < argc);
	if (o.ring && !o.shared.trace.keep)
		o.shared.trace.keep = DEFAULT_SNAPSHOTS;
	if (optind < argc)
		run_prepare_child(run, argv + optind, names_standard_output(o.shared.trace.path));

	run->session = &session;
	run_catch_signals();
	session_open(&session, NULL,
		     o.ring || trace_rotates(&o.shared.trace) ? 0 : PBTRACE_ATTACH_ONE_FILE);
	rings_init(&rings, &session);
	stream_create(&stream, &o.shared.trace, &rings);
	configure(&session, &o);
	relay_init();
	if (o.ring)
		record_ring(&stream, run, o.after_ns);
	else
		record_stream(&stream, run);
	stream_finish(&stream);
	return run_finish(run);
}

COMMAND(record, .operands = "[-- COMMAND...]", .options = option_table, .runs_program = true,
	.summary = "Trace the machine until Ctrl-C, a time, or the end of a command",
	.run = record);
