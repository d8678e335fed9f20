// SPDX-License-Identifier: GPL-2.0
/* Why a thread sleeps: the function that it waits in, whether for I/O, and its stack. */
#include <linux/slab.h>
#include <trace/events/sched.h>

#include "core/clock.h"
#include "core/stream.h"
#include "sources/hooks.h"
#include "sources/sources.h"
#include "sources/stack.h"

struct blocked {
	struct pbt_profile profile;
	unsigned long label;
};

/*
 * Like /proc/PID/wchan, we look past the functions marked __sched. Their section's
 * bounds are not exported. But it is small, the scheduler's own come first in it,
 * and whatever calls into it lies before it or in a module.
 */
static bool in_scheduler(unsigned long frame)
{
	unsigned long start = min3((unsigned long)schedule, (unsigned long)io_schedule,
				   (unsigned long)io_schedule_timeout);

	return frame - start < SZ_512K;
}

/* Drops the tracer's frames, and returns the first one outside the scheduler, or 0. */
static unsigned long find_caller(struct pbt_stack *stack)
{
	while (stack->first < stack->end && !in_scheduler(stack->frames[stack->first]))
		stack->first++;
	for (unsigned int i = stack->first; i < stack->end; i++)
		if (!in_scheduler(stack->frames[i]))
			return stack->frames[i];
	return 0;
}

/* Perfetto gives it to the thread's latest sleep, and looks up only 32 bits of @caller. */
static void write_reason(struct pbtrace_writer *w, unsigned long caller, u64 ns)
{
	struct pbtrace_message packet = pbtrace_begin(w, PF_TRACE_PACKET), bundle, event, reason;

	pbtrace_uint(w, PF_PACKET_SEQUENCE_ID, PBTRACE_KERNEL_SEQUENCE);
	bundle = pbtrace_begin(w, PF_PACKET_FTRACE_EVENTS);
	pbtrace_uint(w, PF_BUNDLE_CPU, w->cpu);
	event = pbtrace_begin(w, PF_BUNDLE_EVENT);
	pbtrace_uint(w, PF_EVENT_TIMESTAMP, ns);
	pbtrace_uint(w, PF_EVENT_PID, current->pid);
	reason = pbtrace_begin(w, PF_EVENT_BLOCKED_REASON);
	pbtrace_uint(w, PF_BLOCKED_PID, current->pid);
	pbtrace_uint(w, PF_BLOCKED_CALLER, lower_32_bits(caller));
	pbtrace_uint(w, PF_BLOCKED_IO_WAIT, current->in_iowait);
	pbtrace_end(w, reason);
	pbtrace_end(w, event);
	pbtrace_end(w, bundle);
	pbtrace_end(w, packet);
}

static void write_sleep(struct pbtrace_writer *w, struct blocked *blocked)
{
	struct pbt_stack *stack = pbtrace_state(w);
	unsigned long caller;
	u64 now;

	pbt_stack_take_here(stack);
	caller = find_caller(stack);
	pbt_stack_push(stack, blocked->label);
	/* Only now, so that even a coarse clock has moved on from the switch. */
	now = pbt_now();
	write_reason(w, caller, now);
	pbt_stack_write(w, &blocked->profile, stack, PF_MODE_KERNEL, now);
}

/* Interrupts are masked, and @prev is still the current thread. */
static void on_switch(void *data, bool preempt, struct task_struct *prev, struct task_struct *next,
		      unsigned int prev_state)
{
	struct blocked *blocked = data;
	struct pbt_instance *instance;
	struct pbtrace_writer *w;

	if (preempt || prev_state == TASK_RUNNING || (prev_state & TASK_DEAD) || !prev->pid)
		return;
	instance = pbt_recording(&pbt_blocked_source, blocked->profile.selection);
	if (!instance || !pbt_wants_thread(blocked->profile.selection, prev->pid))
		return;
	w = pbt_stream_enter(instance);
	if (w) {
		write_sleep(w, blocked);
		pbt_stream_leave(w);
	}
}

static struct pbt_hook hooks[] = { PBT_HOOK(sched_switch, on_switch), {} };

static int watch_sleeps(struct pbtrace_instance *instance, struct blocked *blocked)
{
	long label = pbt_profile_label(&blocked->profile, "[blocked]");

	if (label < 0)
		return label;
	blocked->label = label;
	instance->context = blocked;
	return pbt_hooks_attach(instance, hooks);
}

static int blocked_setup(struct pbtrace_instance *instance)
{
	struct blocked *blocked;
	int err;

	if (*instance->config)
		return pbtrace_refuse(instance, -EINVAL, "takes no configuration");
	blocked = kzalloc(sizeof(*blocked), GFP_KERNEL);
	if (!blocked)
		return -ENOMEM;
	blocked->profile.names_symbols = true;
	err = pbt_profile_init(&blocked->profile, instance, 0);
	if (!err) {
		err = watch_sleeps(instance, blocked);
		if (err)
			pbt_profile_destroy(&blocked->profile);
	}
	if (err)
		kfree(blocked);
	return err;
}

static void blocked_destroy(struct pbtrace_instance *instance)
{
	struct blocked *blocked = instance->context;

	pbt_hooks_detach(instance, hooks);
	pbt_profile_destroy(&blocked->profile);
	kfree(blocked);
}

struct pbtrace_source pbt_blocked_source = {
	.enabled	= STATIC_KEY_FALSE_INIT,
	.name		= "blocked",
	.description	= "The function and kernel stack in which each thread sleeps",
	.state_size	= sizeof(struct pbt_stack),
	.intern_slots	= PBT_STACK_INTERN_SLOTS,
	.setup		= blocked_setup,
	.destroy	= blocked_destroy,
	.create_state	= pbt_stack_create_state,
};
