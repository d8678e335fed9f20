// SPDX-License-Identifier: GPL-2.0
/*
 * A caller's frame is its return address less one. That lies in the call, even
 * if the call is the last thing in its function.
 */
#include <linux/ptrace.h>
#include <linux/stacktrace.h>
#ifdef CONFIG_X86
#include <asm/unwind.h>
#endif

#include "core/intern.h"
#include "core/track.h"
#include "sources/stack.h"

/* It begins with pbtrace's own frames. */
void pbt_stack_take_here(struct pbt_stack *stack)
{
	stack->first = 0;
	stack->end = stack_trace_save(stack->frames, PBT_STACK_DEPTH, 0);
	for (unsigned int i = 0; i < stack->end; i++)
		stack->frames[i]--;
}

#ifdef CONFIG_X86
static void take_from(struct pbt_stack *stack, struct pt_regs *regs)
{
	struct unwind_state state;

	pbt_stack_push(stack, instruction_pointer(regs));
	for (unwind_start(&state, current, regs, NULL);
	     !unwind_done(&state) && stack->end < PBT_STACK_DEPTH; unwind_next_frame(&state)) {
		unsigned long address = unwind_get_return_address(&state);

		if (!address)
			break;
		pbt_stack_push(stack, address - 1);
	}
}
#else
/* No unwinder that starts from registers is exported, so walk out through the interrupt. */
static void take_from(struct pbt_stack *stack, struct pt_regs *regs)
{
	unsigned long interrupted = instruction_pointer(regs);

	pbt_stack_take_here(stack);
	while (stack->first < stack->end && stack->frames[stack->first] != interrupted - 1)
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
	struct pbtrace_message interned = pbtrace_begin(w, PF_PACKET_INTERNED_DATA);
	struct pbtrace_message entry = pbtrace_begin(w, PF_INTERNED_CALLSTACKS);

	pbtrace_uint(w, PF_ENTRY_IID, id);
	for (unsigned int i = stack->end; i-- > stack->first;)
		pbtrace_uint(w, PF_CALLSTACK_FRAME, pbt_profile_frame_id(profile, stack->frames[i]));
	pbtrace_end(w, entry);
	pbtrace_end(w, interned);
}

/* A stack's id is its hash, so that writers on one sequence agree without asking each other. */
void pbt_stack_write(struct pbtrace_writer *w, struct pbt_profile *profile,
		     const struct pbt_stack *stack, enum pf_cpu_mode mode, u64 ns)
{
	u64 id = pbtrace_hash(stack->frames + stack->first,
			      (stack->end - stack->first) * sizeof(*stack->frames)) | 1;
	struct pbtrace_message packet, sample;
	bool first_use;

	pbt_name_thread(w, current->pid);
	packet = pbtrace_begin(w, PF_TRACE_PACKET);
	pbtrace_uint(w, PF_PACKET_TIMESTAMP, ns);
	pbtrace_uint(w, PF_PACKET_SEQUENCE_ID, profile->sequence);
	pbtrace_uint(w, PF_PACKET_SEQUENCE_FLAGS, PF_STATE_NEEDED);
	pbt_intern_lookup(w, PF_INTERNED_CALLSTACKS, id, &first_use);
	if (first_use)
		define_stack(w, profile, stack, id);

	sample = pbtrace_begin(w, PF_PACKET_PERF_SAMPLE);
	pbtrace_uint(w, PF_SAMPLE_CPU, w->cpu);
	pbtrace_uint(w, PF_SAMPLE_PID, current->tgid);
	pbtrace_uint(w, PF_SAMPLE_TID, current->pid);
	pbtrace_uint(w, PF_SAMPLE_CALLSTACK, id);
	pbtrace_uint(w, PF_SAMPLE_MODE, mode);
	pbtrace_end(w, sample);
	pbtrace_end(w, packet);
}
