// SPDX-License-Identifier: GPL-2.0
/* Room for records too large for the stack, on the CPUs that are online while we trace. */
#include <linux/cpuhotplug.h>
#include <linux/slab.h>

#include "events/write/scratch.h"

DEFINE_PER_CPU(void *, pbt_scratch);
DEFINE_PER_CPU(unsigned int, pbt_scratch_depth);

static enum cpuhp_state hotplug_state;
static unsigned int users;

/* Without it the CPU still comes up, and counts the events that needed it as lost. */
static int scratch_alloc(unsigned int cpu)
{
	per_cpu(pbt_scratch, cpu) = kvzalloc_node(PBT_SCRATCH_DEPTH * PBT_SCRATCH_SIZE, GFP_KERNEL,
						  cpu_to_node(cpu));
	return 0;
}

static int scratch_free(unsigned int cpu)
{
	kvfree(per_cpu(pbt_scratch, cpu));
	per_cpu(pbt_scratch, cpu) = NULL;
	return 0;
}

int pbt_scratch_start(void)
{
	if (!users) {
		int state = cpuhp_setup_state(CPUHP_BP_PREPARE_DYN, "pbtrace:scratch",
					      scratch_alloc, scratch_free);

		if (state < 0)
			return state;
		hotplug_state = state;
	}
	users++;
	return 0;
}

void pbt_scratch_stop(void)
{
	if (!--users)
		cpuhp_remove_state(hotplug_state);
}
