// SPDX-License-Identifier: GPL-2.0
/*
 * check-torture [--cut] <TRACE: verifies every event that pbtrace_torture.ko wrote,
 * and that each packet and kernel event of the trace is whole. Prints how many it
 * verified and how many the trace says were lost. --cut lets the last packet be
 * incomplete.
 */
#include <error.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <pbtrace/decode.h>
#include <pbtrace/perfetto.h>

#include "../kmod/torture.h"

#define CPUS_MAX	16
#define BUFFER_SIZE	(4 << 20)

enum { CPU_FREQUENCY = 11, FREQUENCY_STATE = 1, FREQUENCY_CPU = 2 };

static __u8 pattern[TORTURE_PATTERN_SIZE];
static unsigned long long verified, lost, packets;

#define require(condition) \
	((condition) ? (void)0 : error(1, 0, "packet %llu: not %s", packets, #condition))

static bool next_field(struct pb_span *in, struct pb_field *field)
{
	bool found = pb_get_field(in, field);

	require(found || in->pos == in->end);
	return found;
}

/* The first few fields of a message by number, of which it must have @count. */
struct message {
	struct pb_field field[4];
};

static struct message unpack(struct pb_span in, unsigned int count)
{
	struct message message = {};
	struct pb_field field;

	while (next_field(&in, &field)) {
		require(field.number <= count && !message.field[field.number].number);
		message.field[field.number] = field;
	}
	for (unsigned int number = 1; number <= count; number++)
		require(message.field[number].number);
	return message;
}

static void tick_off(__u64 cpu, __u64 number)
{
	static __u8 *seen[CPUS_MAX];

	require(cpu < CPUS_MAX && number < 1 << 28);
	if (!seen[cpu])
		seen[cpu] = calloc(1 << 28 >> 3, 1);
	require(seen[cpu] && !(seen[cpu][number / 8] & 1 << number % 8));
	seen[cpu][number / 8] |= 1 << number % 8;
	verified++;
}

static void check_source_event(struct pb_span in)
{
	struct message event = unpack(in, TORTURE_CPU);
	__u64 cpu = event.field[TORTURE_CPU].value, number = event.field[TORTURE_NUMBER].value;
	struct pb_span bytes = event.field[TORTURE_BYTES].bytes;
	__u32 hash = torture_hash(cpu, number);

	require(torture_is_packet(hash) && bytes.end - bytes.pos == torture_size(hash));
	require(!memcmp(bytes.pos, torture_bytes(pattern, hash), torture_size(hash)));
	tick_off(cpu, number);
}

static void check_frequency(struct pb_span in, __u64 cpu)
{
	struct message event = unpack(in, FREQUENCY_CPU);
	__u64 number = event.field[FREQUENCY_STATE].value;

	require(event.field[FREQUENCY_CPU].value == cpu);
	require(!torture_is_packet(torture_hash(cpu, number)));
	tick_off(cpu, number);
}

static void check_whole(struct pb_span in)
{
	struct pb_field field;

	while (next_field(&in, &field))
		continue;
}

static void check_kernel_event(struct pb_span in, __u64 cpu)
{
	struct pb_field time, pid, payload;

	require(next_field(&in, &time) && time.number == PF_EVENT_TIMESTAMP);
	require(next_field(&in, &pid) && pid.number == PF_EVENT_PID);
	require(next_field(&in, &payload) && payload.wire == PB_BYTES && in.pos == in.end);
	if (payload.number == CPU_FREQUENCY)
		check_frequency(payload.bytes, cpu);
	else
		check_whole(payload.bytes);
}

static void check_bundle(struct pb_span in)
{
	struct pb_field field;
	__u64 cpu = CPUS_MAX;

	while (next_field(&in, &field)) {
		if (field.number == PF_BUNDLE_CPU)
			cpu = field.value;
		else if (field.number == PF_BUNDLE_EVENT)
			check_kernel_event(field.bytes, cpu);
		else
			check_whole(field.bytes);
	}
}

static bool says(const struct pb_field *field, const char *text)
{
	return field->bytes.end - field->bytes.pos == (long)strlen(text) &&
	       !memcmp(field->bytes.pos, text, strlen(text));
}

static void add_up_loss(struct pb_span in)
{
	struct pb_field field, name, value;
	bool is_loss = false;

	while (next_field(&in, &field)) {
		if (field.number == PF_TRACK_EVENT_NAME)
			is_loss = says(&field, "lost events");
		if (is_loss && field.number == PF_TRACK_EVENT_ARG &&
		    next_field(&field.bytes, &name) && says(&name, "count") &&
		    next_field(&field.bytes, &value))
			lost += value.value;
	}
}

static void check_packet(struct pb_span in)
{
	struct pb_field field;

	while (next_field(&in, &field)) {
		if (field.number == TORTURE_PACKET)
			check_source_event(field.bytes);
		else if (field.number == PF_PACKET_FTRACE_EVENTS)
			check_bundle(field.bytes);
		else if (field.number == PF_PACKET_TRACK_EVENT)
			add_up_loss(field.bytes);
	}
	packets++;
}

int main(int argc, char **argv)
{
	static __u8 buffer[BUFFER_SIZE];
	bool may_be_cut = argc > 1 && !strcmp(argv[1], "--cut");
	size_t held = 0;
	ssize_t size;

	torture_fill(pattern);
	while ((size = read(STDIN_FILENO, buffer + held, sizeof(buffer) - held)) > 0) {
		struct pb_span rest = { buffer, buffer + held + size };
		struct pb_field packet;

		while (pb_get_field(&rest, &packet)) {
			require(packet.number == PF_TRACE_PACKET && packet.wire == PB_BYTES);
			check_packet(packet.bytes);
		}
		held = rest.end - rest.pos;
		memmove(buffer, rest.pos, held);
	}
	require(!size && held < sizeof(buffer) && (!held || may_be_cut));
	printf("verified=%llu told_lost=%llu\n", verified, lost);
	return 0;
}
