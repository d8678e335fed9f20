// SPDX-License-Identifier: GPL-2.0
/*
 * A caller's frame is its return address less one. That lies in the call, even
 * if the call is the last thing in its function.
 */
#include <linux/ptrace.h>
#include <linux/stacktrace.h>
#include <linux/uaccess.h>
#ifdef CONFIG_X86
#include <asm/unwind.h>
#elif defined(CONFIG_ARM64)
#include <asm/insn.h>
#endif

#include "core/intern.h"
#include "core/thread.h"
#include "core/track.h"
#include "sources/stack.h"

#define FRAME_ID_SIZE	3
#define SAMPLE_MAX	64
#define DEFINITION_MAX	(32 + (1 + FRAME_ID_SIZE) * (2 * PBT_STACK_DEPTH + 1))
/* A thread's name, a reason for blocking, a stack and its sample. */
#define EVENT_MAX	(PBT_THREAD_PACKET_MAX + 128 + DEFINITION_MAX + SAMPLE_MAX)

/* A source's create_state: no event starts in a chunk that it might not fit. */
int pbt_stack_create_state(struct pbtrace_writer *w)
{
	w->wanted = EVENT_MAX;
	return 0;
}

#ifdef CONFIG_X86
/* From @regs; or from here, if that is NULL. */
static void push_callers(struct pbt_stack *stack, struct pt_regs *regs)
{
	struct unwind_state state;

	for (unwind_start(&state, current, regs, NULL);
	     !unwind_done(&state) && stack->end < PBT_STACK_DEPTH; unwind_next_frame(&state)) {
		unsigned long address = unwind_get_return_address(&state);

		if (!address)
			break;
		/* What an interrupt stopped made no call, and may be at its first byte. */
		pbt_stack_push(stack, address - !unwind_get_entry_regs(&state, NULL));
	}
}

/* It begins with pbtrace's own frames. */
void pbt_stack_take_here(struct pbt_stack *stack)
{
	stack->first = 0;
	stack->end = 0;
	push_callers(stack, NULL);
}

static void take_from(struct pbt_stack *stack, struct pt_regs *regs)
{
	pbt_stack_push(stack, instruction_pointer(regs));
	push_callers(stack, regs);
}
#else
/* What an exception stopped made no call, and may be at its first byte. */
static bool follows_call(unsigned long address)
{
#ifdef CONFIG_ARM64
	__le32 before;

	if (!get_kernel_nofault(before, (__le32 *)address - 1))
		return aarch64_insn_is_bl(le32_to_cpu(before)) ||
		       aarch64_insn_is_blr(le32_to_cpu(before));
#endif
	return true;
}

void pbt_stack_take_here(struct pbt_stack *stack)
{
	stack->first = 0;
	stack->end = stack_trace_save(stack->frames, PBT_STACK_DEPTH, 0);
	for (unsigned int i = 0; i < stack->end; i++)
		stack->frames[i] -= follows_call(stack->frames[i]);
}

/* No unwinder that starts from registers is exported, so walk out through the interrupt. */
static void take_from(struct pbt_stack *stack, struct pt_regs *regs)
{
	unsigned long interrupted = instruction_pointer(regs);

	pbt_stack_take_here(stack);
	while (stack->first < stack->end && interrupted - stack->frames[stack->first] > 1)
		stack->first++;
	stack->frames[stack->first] = interrupted;
	stack->end = max(stack->end, stack->first + 1);
}
#endif

/* The kernel's part of what an interrupt stopped, which is empty for user code. */
void pbt_stack_take_interrupted(struct pbt_stack *stack, struct pt_regs *regs)
{
	stack->first = 0;
	stack->end = 0;
	if (!user_mode(regs))
		take_from(stack, regs);
}

static void define_stack(struct pbtrace_writer *w, struct pbt_profile *profile,
			 const struct pbt_stack *stack, u64 id)
{
	/* Moving a stack back over its spare size bytes would cost more than they do. */
	u8 *packet = pb_open(w->pos, PF_TRACE_PACKET, 2);
	u8 *p = pb_put_uint_quick(packet, PF_PACKET_SEQUENCE_ID, profile->sequence);
	u8 *interned = pb_open(p, PF_PACKET_INTERNED_DATA, 2);
	u8 *entry = pb_open(interned, PF_INTERNED_CALLSTACKS, 2);

	p = pb_put_varint_long(pb_put_tag(entry, PF_ENTRY_IID, PB_VARINT), id);
	for (unsigned int i = stack->end; i-- > stack->first;)
		p = pb_put_padded(pb_put_tag(p, PF_CALLSTACK_FRAME, PB_VARINT),
				  pbt_profile_frame_id(profile, stack->frames[i]), FRAME_ID_SIZE);
	pb_close(entry, p, 2);
	pb_close(interned, p, 2);
	pb_close(packet, p, 2);
	w->pos = p;
}

/* A stack's id is its hash, so that writers on one sequence agree without asking each other. */
static u64 intern_stack(struct pbtrace_writer *w, struct pbt_profile *profile,
			const struct pbt_stack *stack)
{
	u64 id = profile->seed;
	bool first_use;

	for (unsigned int i = stack->first; i < stack->end; i++)
		id = pbt_hash_more(id, stack->frames[i]);
	pbt_intern_lookup(w, PF_INTERNED_CALLSTACKS, id, &first_use);
	if (first_use)
		define_stack(w, profile, stack, id);
	return id;
}

void pbt_stack_write(struct pbtrace_writer *w, struct pbt_profile *profile,
		     const struct pbt_stack *stack, enum pf_cpu_mode mode, u64 ns)
{
	u64 id = intern_stack(w, profile, stack);
	u8 *packet, *sample, *p;

	pbt_name_thread(w, current->pid);
	packet = pb_open(w->pos, PF_TRACE_PACKET, 1);
	p = pb_put_uint_quick(packet, PF_PACKET_TIMESTAMP, ns);
	p = pb_put_uint_quick(p, PF_PACKET_SEQUENCE_ID, profile->sequence);
	p = pb_put_uint_quick(p, PF_PACKET_SEQUENCE_FLAGS, PF_STATE_NEEDED);
	sample = pb_open(p, PF_PACKET_PERF_SAMPLE, 1);
	p = pb_put_uint_quick(sample, PF_SAMPLE_CPU, w->cpu);
	p = pb_put_uint_quick(p, PF_SAMPLE_PID, current->tgid);
	p = pb_put_uint_quick(p, PF_SAMPLE_TID, current->pid);
	p = pb_put_varint_long(pb_put_tag(p, PF_SAMPLE_CALLSTACK, PB_VARINT), id);
	p = pb_put_uint_quick(p, PF_SAMPLE_MODE, mode);
	pb_close(sample, p, 1);
	pb_close(packet, p, 1);
	w->pos = p;
}
