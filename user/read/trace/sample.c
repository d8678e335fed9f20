// SPDX-License-Identifier: GPL-2.0
/* Stack samples, as events that are named after their source. */
#include <pbtrace/perfetto_stacks.h>

#include "read/trace/scan.h"

struct sample {
	uint64_t cpu;
	int32_t tgid;
	int32_t tid;
	uint64_t mode;
	struct pb_field stack;
};

static struct sample sample_of(struct pb_span message)
{
	struct sample sample = { .tid = NO_PID };
	struct pb_field field;

	for_each_pb_field(field, message) {
		if (field.number == PF_SAMPLE_CPU)
			sample.cpu = field.value;
		else if (field.number == PF_SAMPLE_PID)
			sample.tgid = field.value;
		else if (field.number == PF_SAMPLE_TID)
			sample.tid = field.value;
		else if (field.number == PF_SAMPLE_MODE)
			sample.mode = field.value;
		else if (field.number == PF_SAMPLE_CALLSTACK)
			sample.stack = field;
	}
	return sample;
}

static const char *mode_name(uint64_t mode)
{
	return mode == PF_MODE_KERNEL ? "kernel" : mode == PF_MODE_USER ? "user" : "other";
}

static void submit_sample(struct scan *scan, const struct packet *packet,
			  const struct sample *sample)
{
	const struct stack_place *place = profile_stack(&scan->profiles, packet->sequence,
							sample->stack.value);
	struct draft draft;

	draft_start(&draft, ROLE_SAMPLE, text_of("profile"),
		    text_of(profile_name(&scan->profiles, packet->sequence)));
	draft.time = packet->timestamp.value;
	draft.cpu = sample->cpu;
	draft.pid = sample->tid;
	draft_text(&draft, text_of("mode"), text_of(mode_name(sample->mode)));
	draft_text(&draft, text_of("stack"), text_of(place ? "" : UNDEFINED_NAME));
	draft_number(&draft, text_of("stack_offset"), PF_TYPE_UINT64, place ? place->offset : 0);
	draft_number(&draft, text_of("stack_size"), PF_TYPE_UINT64, place ? place->size : 0);
	draft_submit(scan, &draft);
	scan_note_start(scan, draft.cpu, draft.time);
}

void scan_sample(struct scan *scan, const struct packet *packet)
{
	struct sample sample = sample_of(packet->payload.bytes);

	if (!scan_is_whole(scan, packet->payload.bytes) ||
	    !scan_allows_cpu(scan, packet->payload.bytes.pos, sample.cpu))
		return;
	if (!sample.stack.number ||
	    !is_on_boot_clock(packet, sequence_of(&scan->sequences, packet->sequence))) {
		scan->foreign_samples++;
		return;
	}
	if (sample.tid > 0)
		tasks_presume(scan->tasks, sample.tid, sample.tgid, text_of(""));
	submit_sample(scan, packet, &sample);
}
