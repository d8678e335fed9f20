// SPDX-License-Identifier: GPL-2.0
#include <pbtrace/messages.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "common/message.h"
#include "common/units.h"
#include "record/header.h"
#include "record/module.h"

#define FORMAT_VERSION		"1"
#define OWN_TRACK_UUID		0x70627472616365ULL
#define ATTRIBUTE_MAX		(OWN_PACKET_MAX - 256)

static char command[PBTRACE_VALUE_MAX] = "pbtrace";

void header_remember_command(int argc, char **argv)
{
	for (int i = 0; i < argc; i++) {
		size_t length = strlen(command);

		snprintf(command + length, sizeof(command) - length, " %s", argv[i]);
	}
}

/* Perfetto guesses a file's type from its first 262 bytes, so nobody else may choose them. */
void add_opening(struct trace *trace)
{
	static const char filler[272];
	__u8 *packet = trace_packet(trace);

	pb_add_uint(&trace->own, PF_PACKET_SEQUENCE_ID, PBTRACE_KERNEL_SEQUENCE);
	pb_add_uint(&trace->own, PF_PACKET_SEQUENCE_FLAGS, PF_STATE_CLEARED);
	pb_add_bytes(&trace->own, PBTRACE_PACKET_FILLER, filler, sizeof(filler));
	pb_end(&trace->own, packet);
}

static void add_system(struct trace *trace, const struct utsname *system)
{
	struct pb_buffer *b = &trace->own;
	__u8 *packet = trace_packet(trace), *info = pb_begin(b, PF_PACKET_SYSTEM_INFO);
	__u8 *uts = pb_begin(b, PF_SYSTEM_UTSNAME);

	pb_add_string(b, PF_UTS_SYSNAME, system->sysname);
	pb_add_string(b, PF_UTS_VERSION, system->version);
	pb_add_string(b, PF_UTS_RELEASE, system->release);
	pb_add_string(b, PF_UTS_MACHINE, system->machine);
	pb_end(b, uts);
	pb_add_uint(b, PF_SYSTEM_PAGE_SIZE, sysconf(_SC_PAGESIZE));
	pb_add_uint(b, PF_SYSTEM_NUM_CPUS, trace->rings->nr_cpus);
	pb_end(b, info);
	pb_end(b, packet);
}

static void add_clock(struct pb_buffer *b, unsigned int id, uint64_t ns)
{
	__u8 *clock = pb_begin(b, PF_SNAPSHOT_CLOCK);

	pb_add_uint(b, PF_CLOCK_ID, id);
	pb_add_uint(b, PF_CLOCK_TIMESTAMP, ns);
	pb_end(b, clock);
}

static void add_clocks(struct trace *trace, const struct pbtrace_status *status)
{
	struct pb_buffer *b = &trace->own;
	__u8 *packet = trace_packet(trace), *snapshot = pb_begin(b, PF_PACKET_CLOCK_SNAPSHOT);

	add_clock(b, PF_BOOTTIME, status->boot_ns);
	add_clock(b, PF_MONOTONIC, status->monotonic_ns);
	add_clock(b, PF_MONOTONIC_RAW, status->raw_ns);
	add_clock(b, PF_REALTIME, status->real_ns);
	pb_add_uint(b, PF_SNAPSHOT_PRIMARY, PF_BOOTTIME);
	pb_end(b, snapshot);
	pb_end(b, packet);
}

static void add_attribute(struct trace *trace, const char *key, const char *value)
{
	struct pb_buffer *b = &trace->own;
	__u8 *packet, *attributes, *attribute;

	if (!value || !*value)
		return;
	packet = trace_packet(trace);
	attributes = pb_begin(b, PF_PACKET_TRACE_ATTRIBUTES);
	attribute = pb_begin(b, PF_ATTRIBUTES_ATTRIBUTE);
	pb_add_string(b, PF_ATTRIBUTE_KEY, key);
	pb_add_bytes(b, PF_ATTRIBUTE_STRING, value, strnlen(value, ATTRIBUTE_MAX));
	pb_end(b, attribute);
	pb_end(b, attributes);
	pb_end(b, packet);
}

static void add_attributes(struct trace *trace, const struct utsname *system)
{
	static const char *const settings[] = {
		"mode", "buffer_kb", "set_event", "set_filter", "pids", "follow", "cgroup", "cpus",
		"own_syscalls", "triggers",
	};
	struct session *session = trace->rings->session;
	char *boot_id = read_text("/proc/sys/kernel/random/boot_id");
	time_t now = session->status.real_ns / NSEC_PER_SEC;
	char text[64];

	add_attribute(trace, "pbtrace.format", FORMAT_VERSION);
	add_attribute(trace, "pbtrace.version", PBTRACE_VERSION);
	add_attribute(trace, "hostname", system->nodename);
	add_attribute(trace, "boot_id", boot_id);
	strftime(text, sizeof(text), "%FT%TZ", gmtime(&now));
	add_attribute(trace, "wall_clock", text);
	add_attribute(trace, "command", command);
	add_attribute(trace, "unattached", trace->options->unattached);
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
		snprintf(text, sizeof(text), "setting.%s", settings[i]);
		add_attribute(trace, text, session_get(session, settings[i]));
	}
	free(boot_id);
}

/* Perfetto shows the difference between the two phases. */
static void add_stats(struct trace *trace, unsigned int phase)
{
	struct pb_buffer *b = &trace->own;
	__u8 *packet = trace_packet(trace), *stats = pb_begin(b, PF_PACKET_FTRACE_STATS);

	pb_add_uint(b, PF_STATS_PHASE, phase);
	for (unsigned int cpu = 0; cpu < trace->rings->nr_cpus; cpu++) {
		__u8 *each = pb_begin(b, PF_STATS_CPU);

		pb_add_uint(b, PF_CPU_STATS_CPU, cpu);
		pb_add_uint(b, PF_CPU_STATS_OVERRUN,
			    phase == PF_PHASE_END ? trace->rings->of[cpu].overwritten : 0);
		pb_add_uint(b, PF_CPU_STATS_DROPPED, trace->lost_on[cpu]);
		pb_end(b, each);
	}
	pb_end(b, stats);
	pb_end(b, packet);
}

void add_header(struct trace *trace)
{
	struct utsname system;

	uname(&system);
	add_system(trace, &system);
	add_clocks(trace, &trace->rings->session->status);
	add_attributes(trace, &system);
	add_stats(trace, PF_PHASE_START);
}

static void add_instant(struct trace *trace, uint64_t ns, const char *name, const char *cause)
{
	struct pb_buffer *b = &trace->own;
	__u8 *packet = trace_packet(trace), *body;

	pf_describe_track(b, OWN_TRACK_UUID, "pbtrace");
	pb_end(b, packet);

	packet = trace_packet(trace);
	pb_add_uint(b, PF_PACKET_TIMESTAMP, ns);
	pb_add_uint(b, PF_PACKET_SEQUENCE_ID, PBTRACE_KERNEL_SEQUENCE);
	body = pb_begin(b, PF_PACKET_TRACK_EVENT);
	pb_add_uint(b, PF_TRACK_EVENT_TYPE, PF_INSTANT);
	pb_add_uint(b, PF_TRACK_EVENT_TRACK, OWN_TRACK_UUID);
	pb_add_string(b, PF_TRACK_EVENT_CATEGORY, "pbtrace");
	pb_add_string(b, PF_TRACK_EVENT_NAME, name);
	if (cause) {
		__u8 *arg = pb_begin(b, PF_TRACK_EVENT_ARG);

		pb_add_string(b, PF_ARG_NAME, "cause");
		pb_add_string(b, PF_ARG_STRING, cause);
		pb_end(b, arg);
	}
	pb_end(b, body);
	pb_end(b, packet);
}

void add_trigger(struct trace *trace, uint64_t ns, const char *cause)
{
	add_instant(trace, ns, "trigger", cause);
}

void add_footer(struct trace *trace)
{
	uint64_t covered_ns = 0;

	add_stats(trace, PF_PHASE_END);
	for (unsigned int cpu = 0; cpu < trace->rings->nr_cpus; cpu++) {
		struct ring *ring = &trace->rings->of[cpu];

		if (ring->overwritten_ns > covered_ns)
			covered_ns = ring->overwritten_ns;
		/* It concerns the first file of a series alone. */
		ring->overwritten = 0;
		ring->overwritten_ns = 0;
	}
	if (covered_ns)
		add_instant(trace, covered_ns, "all CPUs covered", NULL);
}
