/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBT_SCRATCH_H
#define PBT_SCRATCH_H

#include <linux/percpu.h>
#include <linux/sizes.h>

/* As large as perf lets a record be. */
#define PBT_SCRATCH_SIZE	SZ_8K
#define PBT_SCRATCH_DEPTH	5

DECLARE_PER_CPU(void *, pbt_scratch);
DECLARE_PER_CPU(unsigned int, pbt_scratch_depth);

/* Memory for one record, or NULL. Put it either way, with preemption disabled throughout. */
static __always_inline void *pbt_scratch_get(void)
{
	unsigned int depth = this_cpu_inc_return(pbt_scratch_depth) - 1;
	void *scratch = this_cpu_read(pbt_scratch);

	barrier();
	return scratch && depth < PBT_SCRATCH_DEPTH ? scratch + depth * PBT_SCRATCH_SIZE : NULL;
}

static __always_inline void pbt_scratch_put(void)
{
	barrier();
	this_cpu_dec(pbt_scratch_depth);
}

/* Counted, under pbt_config_lock. */
int pbt_scratch_start(void);
void pbt_scratch_stop(void);

#endif
