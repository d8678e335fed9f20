// SPDX-License-Identifier: GPL-2.0
/* Counting dropped events, and telling of them in the CPU's next chunk. */
#include <pbtrace/source.h>
#include <pbtrace/messages.h>

#include "core/clock.h"
#include "core/loss.h"
#include "core/session.h"

#define REPORT_MAX	256
#define LOSS_TRACK_UUID	0x6c6f737400000000ULL

/* Every CPU reads this line, so it is written only once. */
void pbt_note_lossy(struct pbt_session *session)
{
	if (!READ_ONCE(session->lossy))
		WRITE_ONCE(session->lossy, true);
}

/* Any context, with preemption disabled. */
void pbt_count_lost(struct pbt_session *session)
{
	struct pbt_session_cpu *state = this_cpu_ptr(session->cpus);
	u64 now = pbt_now();

	pbt_note_lossy(session);
	if (!READ_ONCE(state->gap_begin_ns))
		WRITE_ONCE(state->gap_begin_ns, now);
	WRITE_ONCE(state->gap_end_ns, now);
	this_cpu_inc(session->cpus->lost);
}

bool pbt_loss_unreported(struct pbt_session *session, unsigned int cpu)
{
	struct pbt_session_cpu *state = per_cpu_ptr(session->cpus, cpu);

	return READ_ONCE(state->lost) != READ_ONCE(state->lost_reported);
}

static void add_flag_and_track(struct pb_buffer *b, unsigned int cpu)
{
	u8 *packet, *body;
	char name[32];

	packet = pb_begin(b, PF_TRACE_PACKET);
	body = pb_begin(b, PF_PACKET_FTRACE_EVENTS);
	pb_add_uint(b, PF_BUNDLE_CPU, cpu);
	pb_add_uint(b, PF_BUNDLE_LOST_EVENTS, true);
	pb_end(b, body);
	pb_end(b, packet);

	snprintf(name, sizeof(name), "Lost events, CPU %u", cpu);
	packet = pb_begin(b, PF_TRACE_PACKET);
	pf_describe_track(b, LOSS_TRACK_UUID + cpu, name);
	pb_end(b, packet);
}

static void add_arg(struct pb_buffer *b, const char *name, u64 value)
{
	u8 *arg = pb_begin(b, PF_TRACK_EVENT_ARG);

	pb_add_string(b, PF_ARG_NAME, name);
	pb_add_uint(b, PF_ARG_UINT, value);
	pb_end(b, arg);
}

/* The slice's beginning if there is a @count, and otherwise its end. */
static void add_edge(struct pb_buffer *b, unsigned int cpu, u32 sequence, u64 ns, u64 count)
{
	u8 *packet = pb_begin(b, PF_TRACE_PACKET), *event;

	pb_add_uint(b, PF_PACKET_TIMESTAMP, ns);
	pb_add_uint(b, PF_PACKET_SEQUENCE_ID, sequence);
	event = pb_begin(b, PF_PACKET_TRACK_EVENT);
	pb_add_uint(b, PF_TRACK_EVENT_TYPE, count ? PF_SLICE_BEGIN : PF_SLICE_END);
	pb_add_uint(b, PF_TRACK_EVENT_TRACK, LOSS_TRACK_UUID + cpu);
	if (count) {
		pb_add_string(b, PF_TRACK_EVENT_CATEGORY, "pbtrace");
		pb_add_string(b, PF_TRACK_EVENT_NAME, "lost events");
		add_arg(b, "cpu", cpu);
		add_arg(b, "count", count);
	}
	pb_end(b, event);
	pb_end(b, packet);
}

/*
 * Inside the CPU's ring, at the start of a chunk. An NMI that loses an event in
 * here is counted in this report or the next; only its time may be blurred.
 */
u8 *pbt_report_loss(struct pbt_session *session, unsigned int cpu, u32 sequence, u8 *p, u64 *told)
{
	struct pbt_session_cpu *state = per_cpu_ptr(session->cpus, cpu);
	u64 count = READ_ONCE(state->lost) - state->lost_reported;
	u64 end = READ_ONCE(state->gap_end_ns);
	u64 begin = min(READ_ONCE(state->gap_begin_ns) ?: end, end);
	struct pb_buffer b = pb_buffer(p, REPORT_MAX);

	*told = count;
	if (!count)
		return p;
	WRITE_ONCE(state->lost_reported, state->lost_reported + count);
	WRITE_ONCE(state->gap_begin_ns, 0);

	add_flag_and_track(&b, cpu);
	add_edge(&b, cpu, sequence, begin, count);
	add_edge(&b, cpu, sequence, end + 1, 0);
	return b.pos;
}
