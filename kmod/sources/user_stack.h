/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBT_USER_STACK_H
#define PBT_USER_STACK_H

#include <linux/kthread.h>

#include "sources/stack.h"

/* A thread that adds a process's files to a profile, for samples that cannot look them up. */
struct pbt_file_scout {
	struct kthread_worker *worker;
	struct kthread_work work;
	struct pbt_profile *profile;
	pid_t tid;			/* the thread that asked last */
	unsigned long resting_until;	/* in jiffies, after it found nothing new */
};

int pbt_file_scout_start(struct pbt_file_scout *scout, struct pbt_profile *profile);
void pbt_file_scout_stop(struct pbt_file_scout *scout);

/* In a timer interrupt. */
void pbt_stack_add_user(struct pbt_stack *stack, struct pbt_file_scout *scout);

#endif
