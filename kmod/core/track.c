// SPDX-License-Identifier: GPL-2.0
/* Track events: slices, instants and counters, and the tracks that hold them. */
#include <linux/export.h>
#include <linux/log2.h>

#include "core/clock.h"
#include "core/intern.h"
#include "core/session.h"
#include "core/stream.h"
#include "core/thread.h"
#include "core/track.h"

/* Tracks are remembered as if they were a table of InternedData. */
#define TRACK_TABLE		U32_MAX
#define THREAD_UUID(tid, tgid)	(0x7400000000000000ULL | (u64)(tgid) << 24 | (tid))
#define NAMED_THREAD_KEY(tid)	THREAD_UUID(tid, 0)
/* An event without arguments, with its packet around it. */
#define PLAIN_EVENT_MAX		48

/* Who a track belongs to, with "the current one" resolved. */
struct owner {
	enum pbtrace_track_kind kind;
	u32 id;
	pid_t tgid;
};

static __always_inline struct owner owner_of(const struct pbtrace_writer *w,
					     const struct pbtrace_track *track)
{
	if (track->kind == PBTRACE_ON_MACHINE)
		return (struct owner){ PBTRACE_ON_MACHINE };
	if (track->kind == PBTRACE_ON_THREAD && track->tid)
		return (struct owner){ PBTRACE_ON_THREAD, track->tid, track->tgid };
	if (track->kind == PBTRACE_ON_THREAD && in_task() && current->pid)
		return (struct owner){ PBTRACE_ON_THREAD, current->pid, current->tgid };
	return (struct owner){ PBTRACE_ON_CPU, w->cpu };
}

static __always_inline const char *name_of(const struct pbtrace_writer *w,
					   const struct pbtrace_track *track)
{
	return track->name ?: w->instance->source->name;
}

/* Each member is spread by an odd multiplier of its own, so nearby values never cancel. */
static __always_inline u64 uuid_of(const struct pbtrace_writer *w,
				   const struct pbtrace_track_event *event, struct owner owner)
{
	u64 who = (u64)owner.id << 3 | owner.kind << 1 | (event->type == PF_COUNTER);

	return (unsigned long)name_of(w, event->track) + who * 0x9e3779b97f4a7c15ULL +
	       event->track->id * 0xd1342543de82ef95ULL;
}

static bool first_use(struct pbtrace_writer *w, u64 uuid)
{
	bool first;

	pbt_intern_lookup(w, TRACK_TABLE, uuid, &first);
	return first;
}

/* Between packets. Has the chunk name a thread and put it under its process. */
void pbt_name_thread(struct pbtrace_writer *w, pid_t tid)
{
	u8 names[PBT_THREAD_PACKET_MAX];
	struct task_struct *task;

	if (!tid || !first_use(w, NAMED_THREAD_KEY(tid)))
		return;
	task = pbt_find_task(tid);
	if (task)
		pbtrace_write(w, names, pbt_put_thread(names, task, task->comm, pbt_now(),
						       pbt_writer_stands_alone(w)) - names);
}

static void define_thread(struct pbtrace_writer *w, struct owner owner)
{
	struct pbtrace_message packet, track, thread;

	pbt_name_thread(w, owner.id);
	packet = pbtrace_begin_packet(w);
	track = pbtrace_begin(w, PF_PACKET_TRACK_DESCRIPTOR);
	pbtrace_uint(w, PF_TRACK_UUID, THREAD_UUID(owner.id, owner.tgid));
	thread = pbtrace_begin(w, PF_TRACK_THREAD);
	pbtrace_uint(w, PF_TRACK_THREAD_PID, owner.tgid);
	pbtrace_uint(w, PF_TRACK_THREAD_TID, owner.id);
	pbtrace_end(w, thread);
	pbtrace_end(w, track);
	pbtrace_end(w, packet);
}

/* A thread's slices go on a child of its track, where system calls cannot cut them. */
static noinline void define_track(struct pbtrace_writer *w,
				  const struct pbtrace_track_event *event, u64 uuid)
{
	struct owner owner = owner_of(w, event->track);
	struct pbtrace_message packet, track, name;
	const char *text = name_of(w, event->track);
	char cpu[16];

	if (!first_use(w, uuid))
		return;
	if (owner.kind == PBTRACE_ON_THREAD && first_use(w, THREAD_UUID(owner.id, owner.tgid)))
		define_thread(w, owner);

	packet = pbtrace_begin_packet(w);
	track = pbtrace_begin(w, PF_PACKET_TRACK_DESCRIPTOR);
	pbtrace_uint(w, PF_TRACK_UUID, uuid);
	name = pbtrace_begin(w, PF_TRACK_NAME);
	pbtrace_write(w, text, strlen(text));
	if (owner.kind == PBTRACE_ON_CPU)
		pbtrace_write(w, cpu, scnprintf(cpu, sizeof(cpu), ", CPU %u", owner.id));
	pbtrace_end(w, name);
	if (owner.kind == PBTRACE_ON_THREAD)
		pbtrace_uint(w, PF_TRACK_PARENT, THREAD_UUID(owner.id, owner.tgid));
	if (event->type == PF_COUNTER)
		pbtrace_bytes(w, PF_TRACK_COUNTER, NULL, 0);
	pbtrace_end(w, track);
	pbtrace_end(w, packet);
}

static __always_inline u32 intern_name(struct pbtrace_writer *w, u32 table, const char *name)
{
	return pbt_intern_peek(w, table, (unsigned long)name) ?:
	       pbtrace_intern_literal(w, table, name);
}

static void write_value(struct pbtrace_writer *w, const struct pbtrace_arg *arg)
{
	if (arg->field == PF_ARG_STRING || arg->field == PF_TRACK_EVENT_CATEGORY)
		pbtrace_string(w, arg->field, (const char *)(unsigned long)arg->value ?: "(null)");
	else if (arg->field == PF_TRACK_EVENT_FLOW || arg->field == PF_TRACK_EVENT_FLOW_END)
		/* Flow ids are global in Perfetto, and ours are the source's own. */
		pbtrace_fixed64(w, arg->field,
				arg->value ^ (unsigned long)w->instance->source * GOLDEN_RATIO_64);
	else if (arg->field == PF_ARG_DOUBLE)
		pbtrace_fixed64(w, arg->field, arg->value);
	else
		pbtrace_uint(w, arg->field, arg->value);
}

static __always_inline u8 *put_packet_fields(u8 *p, const struct pbtrace_writer *w, u64 ns)
{
	p = pb_put_uint_quick(p, PF_PACKET_TIMESTAMP, ns);
	p = pb_put_uint_quick(p, PF_PACKET_SEQUENCE_ID, w->sequence);
	return pb_put_uint_quick(p, PF_PACKET_SEQUENCE_FLAGS, PF_STATE_NEEDED);
}

static __always_inline u8 *put_event_fields(u8 *p, enum pf_track_event_type type, u64 uuid,
					    u32 name)
{
	p = pb_put_padded(pb_put_tag(p, PF_TRACK_EVENT_TYPE, PB_VARINT), type, 1);
	p = pb_put_varint_long(pb_put_tag(p, PF_TRACK_EVENT_TRACK, PB_VARINT), uuid);
	return name ? pb_put_uint_quick(p, PF_TRACK_EVENT_NAME_IID, name) : p;
}

static noinline void write_with_args(struct pbtrace_writer *w,
				     const struct pbtrace_track_event *event, u64 ns, u64 uuid,
				     u32 name)
{
	unsigned int count = min_t(unsigned int, event->nr_args, PBTRACE_ARGS_MAX);
	struct pbtrace_message packet, body;
	u32 arg_names[PBTRACE_ARGS_MAX];

	for (unsigned int i = 0; i < count; i++)
		if (event->args[i].name)
			arg_names[i] = intern_name(w, PF_INTERNED_ARG_NAMES, event->args[i].name);

	packet = pbtrace_begin(w, PF_TRACE_PACKET);
	w->pos = put_packet_fields(__pbtrace_room(w, PLAIN_EVENT_MAX), w, ns);
	body = pbtrace_begin(w, PF_PACKET_TRACK_EVENT);
	w->pos = put_event_fields(__pbtrace_room(w, PLAIN_EVENT_MAX), event->type, uuid, name);
	for (unsigned int i = 0; i < count; i++) {
		struct pbtrace_message arg;

		if (!event->args[i].name) {
			write_value(w, &event->args[i]);
			continue;
		}
		arg = pbtrace_begin(w, PF_TRACK_EVENT_ARG);
		pbtrace_uint(w, PF_ARG_NAME_IID, arg_names[i]);
		write_value(w, &event->args[i]);
		pbtrace_end(w, arg);
	}
	pbtrace_end(w, body);
	pbtrace_end(w, packet);
}

static __always_inline u8 *put_plain_event(u8 *p, const struct pbtrace_writer *w,
					   enum pf_track_event_type type, u64 ns, u64 uuid,
					   u32 name)
{
	u8 *packet = pb_open(p, PF_TRACE_PACKET, 1);
	u8 *body = pb_open(put_packet_fields(packet, w, ns), PF_PACKET_TRACK_EVENT, 1);

	p = put_event_fields(body, type, uuid, name);
	pb_close(body, p, 1);
	pb_close(packet, p, 1);
	return p;
}

static void write_event(struct pbtrace_writer *w, const struct pbtrace_track_event *event, u64 ns)
{
	u64 uuid = uuid_of(w, event, owner_of(w, event->track));
	u32 name = 0;

	if (unlikely(!pbt_intern_peek(w, TRACK_TABLE, uuid)))
		define_track(w, event, uuid);
	if (event->name)
		name = intern_name(w, PF_INTERNED_EVENT_NAMES, event->name);
	if (event->nr_args) {
		write_with_args(w, event, ns, uuid, name);
		return;
	}
	w->pos = put_plain_event(__pbtrace_room(w, PLAIN_EVENT_MAX), w, event->type, ns, uuid,
				 name);
}

/**
 * pbtrace_write_track_event() - write a track event to one session, at a given time
 * @w: the writer
 * @event: the event
 * @ns: its time, by pbtrace_now()
 *
 * Context: Inside pbtrace_for_each(), between packets.
 */
void pbtrace_write_track_event(struct pbtrace_writer *w, const struct pbtrace_track_event *event,
			       u64 ns)
{
	write_event(w, event, ns);
}
EXPORT_SYMBOL_GPL(pbtrace_write_track_event);

/* It enables preemption, so that the fast path can end in a jump here. */
static noinline void write_everywhere(struct pbtrace_source *source,
				      const struct pbtrace_track_event *event)
{
	for (unsigned long rest = READ_ONCE(source->running); rest; rest &= rest - 1) {
		struct pbt_instance *instance = pbt_instance_in(source, __ffs(rest));
		struct pbtrace_writer *w = instance ? pbt_stream_enter(instance) : NULL;

		if (w) {
			write_event(w, event, pbt_now());
			pbt_stream_leave(w);
		}
	}
	preempt_enable_notrace();
}

/* Fails unless the chunk has room, and has defined the track and the name. Makes no call. */
static __always_inline bool try_plain_event(struct pbtrace_writer *w,
					    const struct pbtrace_track_event *event)
{
	u64 uuid = uuid_of(w, event, owner_of(w, event->track)), now;
	u32 name = 0;

	if (!pbt_writer_fits(w, PLAIN_EVENT_MAX) || !pbt_intern_peek(w, TRACK_TABLE, uuid))
		return false;
	if (event->name) {
		name = pbt_intern_peek(w, PF_INTERNED_EVENT_NAMES, (unsigned long)event->name);
		if (!name)
			return false;
	}
	if (!pbt_try_now(&now))
		return false;
	w->pos = put_plain_event(w->pos, w, event->type, now, uuid, name);
	pbt_writer_count(w);
	return true;
}

/* The common case is one session, and an event that interrupted no other. */
static __always_inline bool try_only_session(struct pbtrace_source *source,
					     const struct pbtrace_track_event *event)
{
	unsigned long running = READ_ONCE(source->running);
	struct pbt_instance *instance;
	struct pbtrace_writer *w;
	bool written;

	if (event->nr_args || !is_power_of_2(running))
		return false;
	instance = pbt_instance_in(source, __ffs(running));
	if (!instance)
		return false;
	w = this_cpu_read(*instance->writers);
	if (!pbt_writer_claim(w))
		return false;
	written = try_plain_event(w, event);
	pbt_writer_release(w);
	return written;
}

void __pbtrace_track_event(struct pbtrace_source *source, const struct pbtrace_track_event *event)
{
	preempt_disable_notrace();
	if (likely(try_only_session(source, event)))
		preempt_enable_notrace();
	else
		write_everywhere(source, event);
}
EXPORT_SYMBOL_GPL(__pbtrace_track_event);
