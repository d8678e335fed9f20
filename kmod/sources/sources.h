/* SPDX-License-Identifier: GPL-2.0 */
/* The data sources that come with the module. */
#ifndef PBT_SOURCES_H
#define PBT_SOURCES_H

#include "control/control.h"
#include "core/instance.h"

extern struct pbtrace_source pbt_block_source, pbt_blocked_source, pbt_sample_source,
	pbt_stacks_source;

static inline struct pbt_control *pbt_control_of(struct pbtrace_instance *instance)
{
	return container_of(pbt_instance(instance)->session, struct pbt_control, session);
}

/* With preemption disabled. NULL unless the session is recording the source. */
static inline struct pbt_instance *pbt_recording(struct pbtrace_source *source,
						 const struct pbt_control *control)
{
	struct pbt_instance *instance = pbt_instance_in(source, control->session.slot);

	return instance && READ_ONCE(instance->running) ? instance : NULL;
}

/* With preemption disabled. */
static inline bool pbt_wants_cpu(const struct pbt_control *control, unsigned int cpu)
{
	const struct pbt_scope *scope = &control->selection.scope;

	return !READ_ONCE(scope->some_cpus) || cpumask_test_cpu(cpu, &scope->cpus);
}

/* With preemption disabled. Whether a thread, here and now, is in the session's scope. */
static inline bool pbt_wants_thread(const struct pbt_control *control, pid_t tid)
{
	return pbt_wants_cpu(control, raw_smp_processor_id()) &&
	       pbt_scope_has_thread(&control->selection.scope, tid);
}

/* Under pbt_config_lock, after a change of settings and before it is committed. */
int pbt_sources_follow(struct pbt_control *control);
int pbt_block_follow(struct pbt_control *control);
void pbt_sample_follow(struct pbt_control *control);
int pbt_stacks_follow(struct pbt_control *control);

int pbt_sample_init(void);
void pbt_sample_exit(void);
int pbt_sources_init(void);
void pbt_sources_exit(void);

#endif
