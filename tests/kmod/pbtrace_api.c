// SPDX-License-Identifier: GPL-2.0
/*
 * A source that uses the whole API on command. Write "COMMAND [NUMBER]" to the
 * parameter "run"; the parameters "calls" and "counts" tell what was called back.
 *
 * The configuration is "refuse", "postpone", "never" (to complete) or any other word.
 */
#include <linux/delay.h>
#include <linux/irq_work.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <pbtrace/source.h>

#include "nmi.h"

/* Fields of TracePacket that Perfetto has not assigned. */
enum { FIELD_FILLER = 996, FIELD_BIG, FIELD_SHAPES = 999 };

#define INTERN_SLOTS	16
#define STALL_SIZE	SZ_8K

struct context {
	struct pbtrace_instance *instance;
	struct delayed_work later;
	unsigned int ticket;
	const char *postponed;
};

struct state {
	bool created, in_part;
	unsigned int parts;
};

enum count {
	CREATE_STATE, DELETE_STATE, CREATE_INCREMENTAL, DELETE_INCREMENTAL, FLUSHED, DEFINED, TURNS,
	DEEPEST, EVALUATED, COUNTS
};

static struct pbtrace_source api;
static atomic_t counts[COUNTS];
static DEFINE_MUTEX(calls_lock);
static char calls[2048];
static char pattern[PBTRACE_EVENT_MAX + 1];
static struct task_struct *noise_thread;

static bool fail_state;
module_param(fail_state, bool, 0600);
module_param_string(calls, calls, sizeof(calls), 0400);

static void note_call(const char *call, const struct pbtrace_instance *instance)
{
	mutex_lock(&calls_lock);
	snprintf(calls + strlen(calls), sizeof(calls) - strlen(calls), "%s(%s) ", call,
		 instance->config);
	mutex_unlock(&calls_lock);
}

static void complete_later(struct work_struct *work)
{
	struct context *context = container_of(work, struct context, later.work);

	pbtrace_instant(&api, PBTRACE_CPU, context->postponed);
	note_call("complete", context->instance);
	pbtrace_complete(context->instance, context->ticket);
}

static int api_setup(struct pbtrace_instance *instance)
{
	struct context *context;

	note_call("setup", instance);
	if (!strcmp(instance->config, "refuse"))
		return pbtrace_refuse(instance, -EINVAL, "refused %d", 42);
	context = kzalloc(sizeof(*context), GFP_KERNEL);
	if (!context)
		return -ENOMEM;
	context->instance = instance;
	INIT_DELAYED_WORK(&context->later, complete_later);
	instance->context = context;
	return 0;
}

static void api_start(struct pbtrace_instance *instance)
{
	note_call("start", instance);
}

static void finish(struct pbtrace_instance *instance, const char *call)
{
	struct context *context = instance->context;

	note_call(call, instance);
	if (!strcmp(instance->config, "never")) {
		/* A ticket that is not the current one must change nothing. */
		pbtrace_complete(instance, pbtrace_postpone(instance) - 1);
	} else if (!strcmp(instance->config, "postpone")) {
		context->ticket = pbtrace_postpone(instance);
		context->postponed = call;
		schedule_delayed_work(&context->later, msecs_to_jiffies(20));
	}
}

static void api_flush(struct pbtrace_instance *instance)
{
	finish(instance, "flush");
}

static void api_stop(struct pbtrace_instance *instance)
{
	finish(instance, "stop");
}

static void api_destroy(struct pbtrace_instance *instance)
{
	struct context *context = instance->context;

	cancel_delayed_work_sync(&context->later);
	note_call("destroy", instance);
	kfree(context);
}

static int api_create_state(struct pbtrace_writer *w)
{
	struct state *state = pbtrace_state(w);

	if (fail_state && w->cpu && !w->level)
		return -ENOMEM;
	WARN_ON(memchr_inv(state, 0, sizeof(*state)));
	state->created = true;
	atomic_inc(&counts[CREATE_STATE]);
	return 0;
}

static void api_delete_state(struct pbtrace_writer *w)
{
	struct state *state = pbtrace_state(w);

	WARN_ON(!state->created || state->in_part);
	atomic_inc(&counts[DELETE_STATE]);
}

static void instant(struct pbtrace_writer *w, const char *name, u64 value)
{
	const struct pbtrace_arg arg = PBTRACE_UINT("value", value);
	const struct pbtrace_track_event event = { PF_INSTANT, 1, PBTRACE_CPU, name, &arg };

	pbtrace_write_track_event(w, &event, pbtrace_now());
}

static void api_create_incremental(struct pbtrace_writer *w)
{
	struct state *state = pbtrace_state(w);

	WARN_ON(state->in_part);
	state->in_part = true;
	instant(w, "part", ++state->parts);
	atomic_inc(&counts[CREATE_INCREMENTAL]);
}

static void api_delete_incremental(struct pbtrace_writer *w)
{
	struct state *state = pbtrace_state(w);

	WARN_ON(!state->in_part);
	state->in_part = false;
	atomic_inc(&counts[DELETE_INCREMENTAL]);
}

static DEFINE_PBTRACE_SOURCE(api,
	.name			= "api",
	.description		= "as registered",
	.state_size		= sizeof(struct state),
	.intern_slots		= INTERN_SLOTS,
	.setup			= api_setup,
	.start			= api_start,
	.flush			= api_flush,
	.stop			= api_stop,
	.destroy		= api_destroy,
	.create_state		= api_create_state,
	.delete_state		= api_delete_state,
	.create_incremental	= api_create_incremental,
	.delete_incremental	= api_delete_incremental,
);

static void run_tracks(unsigned int unused)
{
	static const char queue[] = "queue";

	pbtrace_slice_begin(&api, PBTRACE_THREAD, "typed", PBTRACE_BOOL("bool", 2),
			    PBTRACE_UINT("uint", 1ULL << 62), PBTRACE_INT("int", -5),
			    PBTRACE_DOUBLE("double", 0x3ff8000000000000ULL),
			    PBTRACE_POINTER("pointer", 0x1234), PBTRACE_STRING("string", "text"),
			    PBTRACE_STRING("null", NULL), PBTRACE_CATEGORY("category"));
	pbtrace_slice_begin(&api, PBTRACE_TRACK(queue, 1), "first");
	pbtrace_slice_begin(&api, PBTRACE_TRACK(queue, 2), "second");
	pbtrace_slice_end(&api, PBTRACE_TRACK(queue, 1));
	pbtrace_slice_end(&api, PBTRACE_TRACK(queue, 2));
	pbtrace_counter(&api, PBTRACE_THREAD, -atomic_inc_return(&counts[EVALUATED]));
	pbtrace_slice_end(&api, PBTRACE_THREAD);
}

/* Each context writes while the one before it has a packet open. */
static void write_around(const char *name, void (*inside)(void))
{
	struct pbtrace_writer *w;

	pbtrace_for_each(&api, w) {
		struct pbtrace_message packet = pbtrace_begin_packet(w);

		if (inside)
			inside();
		inside = NULL;
		pbtrace_bytes(w, FIELD_FILLER, pattern, 100);
		pbtrace_end(w, packet);
		instant(w, name, w->level);
		if (w->level > atomic_read(&counts[DEEPEST]))
			atomic_set(&counts[DEEPEST], w->level);
	}
}

static void in_nmi_context(void)
{
	write_around("nmi", NULL);
}

static void raise_nmi(void)
{
	send_nmi(smp_processor_id());
	while (nmi_pending(smp_processor_id()))
		cpu_relax();
}

static void in_interrupt_context(struct irq_work *work)
{
	write_around("interrupt", raise_nmi);
}

static void raise_interrupt(void)
{
	struct irq_work work = IRQ_WORK_INIT_HARD(in_interrupt_context);

	irq_work_queue(&work);
	while (irq_work_is_busy(&work))
		cpu_relax();
}

static void run_contexts(unsigned int count)
{
	while (count--)
		write_around("task", raise_interrupt);
}

/* Every way to write, in one packet. The reservation gets the size of what precedes it. */
static void write_shapes(struct pbtrace_writer *w)
{
	struct pbtrace_message packet = pbtrace_begin_packet(w), inner, innermost;
	struct pbtrace_message shapes = pbtrace_begin(w, FIELD_SHAPES);
	size_t before = pbtrace_written(w);
	u8 *reserved;

	pbtrace_uint(w, 1, U64_MAX);
	pbtrace_sint(w, 2, -3);
	pbtrace_fixed32(w, 3, 0x01020304);
	pbtrace_fixed64(w, 4, 0x0102030405060708);
	before = pbtrace_written(w) - before;
	inner = pbtrace_begin(w, 5);
	reserved = pbtrace_reserve(w, 5);
	pbtrace_end(w, inner);
	inner = pbtrace_begin(w, 6);
	innermost = pbtrace_begin(w, 7);
	pbtrace_varint(w, 8 << 3);
	pbtrace_varint(w, 273 + before);
	pbtrace_end(w, innermost);
	pbtrace_end(w, inner);
	pbtrace_bytes(w, 9, pattern, 130);
	pb_put_fixed32(reserved, 1, before);
	pbtrace_end(w, shapes);
	pbtrace_end(w, packet);
}

static void write_blob(struct pbtrace_writer *w, u32 field, size_t size)
{
	struct pbtrace_message packet = pbtrace_begin_packet(w);

	pbtrace_bytes(w, field, pattern, size);
	pbtrace_end(w, packet);
}

/* Leaves exactly @room bytes of the chunk, which only a test has any business knowing. */
static void fill_chunk(struct pbtrace_writer *w, size_t room)
{
	size_t size = w->limit - w->pos - room;
	u8 head[9], *p;

	p = pb_put_padded(pb_put_tag(head, PF_TRACE_PACKET, PB_BYTES), size - 4, 3);
	pb_put_padded(pb_put_tag(p, FIELD_FILLER, PB_BYTES), size - sizeof(head), 3);
	pbtrace_write(w, head, sizeof(head));
	pbtrace_write(w, pattern, size - sizeof(head));
}

static void run_split(unsigned int count)
{
	struct pbtrace_writer *w;

	for (size_t room = 0; room < count; room++) {
		pbtrace_for_each_stalling(&api, w, SZ_128K) {
			fill_chunk(w, room);
			write_shapes(w);
			pbtrace_flush(w, NULL, NULL);
		}
	}
}

static void run_big(unsigned int size)
{
	struct pbtrace_writer *w;

	pbtrace_for_each(&api, w) {
		instant(w, "big", size);
		write_blob(w, FIELD_BIG, min_t(size_t, size, sizeof(pattern)));
	}
}

static void run_overreserve(unsigned int unused)
{
	struct pbtrace_writer *w;

	pbtrace_for_each(&api, w) {
		instant(w, "big", 0);
		WARN_ON(pbtrace_reserve(w, PBTRACE_RESERVE_MAX + 1));
	}
}

/* A short message takes two bytes around it, however many were reserved for its size. */
static void run_compact(unsigned int size)
{
	struct pbtrace_writer *w;

	pbtrace_for_each(&api, w) {
		struct pbtrace_message packet = pbtrace_begin(w, PF_TRACE_PACKET);

		pbtrace_bytes(w, FIELD_FILLER, pattern, size);
		pbtrace_end(w, packet);
		instant(w, "written", pbtrace_written(w));
	}
}

static void write_numbered(struct pbtrace_writer *w, unsigned int number)
{
	instant(w, "numbered", number);
	write_blob(w, FIELD_FILLER, STALL_SIZE);
}

static void run_drop(unsigned int count)
{
	struct pbtrace_writer *w;

	for (unsigned int i = 0; i < count; i++)
		pbtrace_for_each(&api, w)
			write_numbered(w, i);
}

static void run_stall(unsigned int count)
{
	struct pbtrace_writer *w;

	for (unsigned int i = 0; i < count; i++)
		pbtrace_for_each_stalling(&api, w, STALL_SIZE + 256)
			write_numbered(w, i);
}

static void define_number(struct pbtrace_writer *w, const void *number)
{
	char text[16];

	snprintf(text, sizeof(text), "value %u", *(const unsigned int *)number);
	pbtrace_string(w, PF_ENTRY_TEXT, text);
	atomic_inc(&counts[DEFINED]);
}

static void write_named(struct pbtrace_writer *w, u64 name)
{
	struct pbtrace_message packet = pbtrace_begin_packet(w), event;

	pbtrace_uint(w, PF_PACKET_TIMESTAMP, pbtrace_now());
	event = pbtrace_begin(w, PF_PACKET_TRACK_EVENT);
	pbtrace_uint(w, PF_TRACK_EVENT_TYPE, PF_INSTANT);
	pbtrace_uint(w, PF_TRACK_EVENT_TRACK, 0);
	pbtrace_uint(w, PF_TRACK_EVENT_NAME_IID, name);
	pbtrace_end(w, event);
	pbtrace_end(w, packet);
}

/* 100 rounds of so many names of each kind. All ids are taken before any is used. */
static void run_intern(unsigned int names)
{
	struct pbtrace_writer *w;
	char text[16];

	for (unsigned int i = 0; i < 100 * names; i++) {
		unsigned int number = i % names;

		snprintf(text, sizeof(text), "text %u", number);
		pbtrace_for_each(&api, w) {
			u64 ids[] = {
				pbtrace_intern(w, PF_INTERNED_EVENT_NAMES, number, define_number,
					       &number),
				pbtrace_intern_text(w, PF_INTERNED_EVENT_NAMES, text),
				pbtrace_intern_literal(w, PF_INTERNED_EVENT_NAMES, "literal"),
			};

			for (unsigned int id = 0; id < ARRAY_SIZE(ids); id++)
				write_named(w, ids[id]);
		}
	}
}

static void on_flushed(void *count, bool published)
{
	atomic_add(published, count);
}

static void run_flush(unsigned int number)
{
	struct pbtrace_writer *w;

	pbtrace_for_each(&api, w) {
		instant(w, "flushed", number);
		pbtrace_flush(w, on_flushed, &counts[FLUSHED]);
	}
}

static void run_break(unsigned int turns)
{
	struct pbtrace_writer *w;

	pbtrace_for_each(&api, w) {
		instant(w, "turn", w->instance->slot);
		if (atomic_inc_return(&counts[TURNS]) == turns)
			break;
	}
}

static void run_visit(unsigned int unused)
{
	for (unsigned int slot = 0; slot <= PBTRACE_SESSIONS_MAX; slot++) {
		struct pbtrace_instance *instance = pbtrace_lock_instance(&api, slot);

		if (instance) {
			note_call("visit", ((struct context *)instance->context)->instance);
			pbtrace_unlock_instance(instance);
		}
	}
}

static void run_describe(unsigned int unused)
{
	WARN_ON(pbtrace_set_description(&api, "as updated"));
}

static void run_misregister(unsigned int unused)
{
	static DEFINE_PBTRACE_SOURCE(twin, .name = "api");
	static DEFINE_PBTRACE_SOURCE(group, .name = "sched");
	static DEFINE_PBTRACE_SOURCE(nameless);
	static DEFINE_PBTRACE_SOURCE(odd_name, .name = "A/b");
	static DEFINE_PBTRACE_SOURCE(odd_slots, .name = "odd", .intern_slots = 3);

	WARN_ON(pbtrace_register(&twin) != -EEXIST || pbtrace_register(&group) != -EEXIST);
	WARN_ON(pbtrace_register(&nameless) != -EINVAL || pbtrace_register(&odd_name) != -EINVAL ||
		pbtrace_register(&odd_slots) != -EINVAL);
}

static int make_noise(void *unused)
{
	while (!kthread_should_stop()) {
		run_contexts(1);
		run_stall(1);
		usleep_range(2000, 4000);
	}
	return 0;
}

/* It goes on until after the source is unregistered. */
static void run_noise(unsigned int unused)
{
	if (!noise_thread)
		noise_thread = kthread_run(make_noise, NULL, "api_noise");
}

static int run_set(const char *text, const struct kernel_param *parameter)
{
	static const struct {
		const char *name;
		void (*run)(unsigned int number);
	} commands[] = {
		{ "tracks", run_tracks }, { "contexts", run_contexts }, { "split", run_split },
		{ "big", run_big }, { "overreserve", run_overreserve }, { "compact", run_compact },
		{ "drop", run_drop }, { "stall", run_stall }, { "intern", run_intern },
		{ "flush", run_flush }, { "break", run_break }, { "visit", run_visit },
		{ "describe", run_describe }, { "misregister", run_misregister },
		{ "noise", run_noise },
	};
	unsigned int number = 0;
	char name[16];

	if (sscanf(text, "%15s %u", name, &number) < 1)
		return -EINVAL;
	for (unsigned int i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(name, commands[i].name)) {
			commands[i].run(number);
			return 0;
		}
	}
	return -EINVAL;
}

static const struct kernel_param_ops run_ops = { .set = run_set };
module_param_cb(run, &run_ops, NULL, 0200);

static int counts_get(char *text, const struct kernel_param *parameter)
{
	int length = 0;

	for (unsigned int i = 0; i < COUNTS; i++)
		length += sysfs_emit_at(text, length, "%d\n", atomic_read(&counts[i]));
	return length;
}

static const struct kernel_param_ops counts_ops = { .get = counts_get };
module_param_cb(counts, &counts_ops, NULL, 0400);

static int __init api_init(void)
{
	int err = nmi_start(in_nmi_context);

	if (err)
		return err;
	for (size_t i = 0; i < sizeof(pattern); i++)
		pattern[i] = 'g' + i % 19;
	err = pbtrace_register(&api);
	if (err)
		nmi_stop();
	return err;
}

static void __exit api_exit(void)
{
	pbtrace_unregister(&api);
	if (!IS_ERR_OR_NULL(noise_thread))
		kthread_stop(noise_thread);
	nmi_stop();
	WARN_ON(atomic_read(&counts[CREATE_STATE]) != atomic_read(&counts[DELETE_STATE]));
	WARN_ON(atomic_read(&counts[CREATE_INCREMENTAL]) !=
		atomic_read(&counts[DELETE_INCREMENTAL]));
}

module_init(api_init);
module_exit(api_exit);

MODULE_DESCRIPTION("Tests of pbtrace's data source API");
MODULE_LICENSE("GPL");
