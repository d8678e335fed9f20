/* SPDX-License-Identifier: GPL-2.0 */
/* Taking one stack and writing it. All with preemption disabled. */
#ifndef PBT_STACK_H
#define PBT_STACK_H

#include <pbtrace/perfetto_stacks.h>

#include "sources/profile.h"

struct pt_regs;

/* For the kernel's part, and again for the user's. */
#define PBT_STACK_DEPTH		127
/* Many stacks fit one chunk. */
#define PBT_STACK_INTERN_SLOTS	1024

/* Innermost first. It is too large for the kernel's own stack, so it is a writer's state. */
struct pbt_stack {
	unsigned int first, end;
	unsigned long frames[2 * PBT_STACK_DEPTH + 1];
};

static inline void pbt_stack_push(struct pbt_stack *stack, unsigned long frame)
{
	stack->frames[stack->end++] = frame;
}

int pbt_stack_create_state(struct pbtrace_writer *w);
void pbt_stack_take_here(struct pbt_stack *stack);
void pbt_stack_take_interrupted(struct pbt_stack *stack, struct pt_regs *regs);
void pbt_stack_write(struct pbtrace_writer *w, struct pbt_profile *profile,
		     const struct pbt_stack *stack, enum pf_cpu_mode mode, u64 ns);

#endif
