/* SPDX-License-Identifier: GPL-2.0 */
/* The data sources that come with the module. */
#ifndef PBT_SOURCES_H
#define PBT_SOURCES_H

#include "core/instance.h"
#include "select/selection.h"

extern struct pbtrace_source pbt_block_source, pbt_blocked_source, pbt_sample_source,
	pbt_stacks_source;

/* With preemption disabled. NULL unless the session is recording the source. */
static inline struct pbt_instance *pbt_recording(struct pbtrace_source *source,
						 const struct pbt_selection *selection)
{
	struct pbt_instance *instance = pbt_instance_in(source, selection->session->slot);

	return instance && READ_ONCE(instance->running) ? instance : NULL;
}

/* With preemption disabled. Whether a thread, here and now, is in the session's scope. */
static inline bool pbt_wants_thread(const struct pbt_selection *selection, pid_t tid)
{
	return pbt_scope_has_cpu(&selection->scope, raw_smp_processor_id()) &&
	       pbt_scope_has_thread(&selection->scope, tid);
}

/* What the last change of a session's settings left. */
struct pbt_followed {
	bool block_events;
};

/* Under pbt_config_lock, after a change of settings and before it is committed. */
int pbt_sources_follow(struct pbt_selection *selection, struct pbt_followed *followed);
int pbt_block_follow(struct pbt_selection *selection, struct pbt_followed *followed);
void pbt_sample_follow(struct pbt_selection *selection);
int pbt_stacks_follow(struct pbt_selection *selection);

int pbt_sample_init(void);
void pbt_sample_exit(void);
int pbt_sources_init(void);
void pbt_sources_exit(void);

#endif
