/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBT_SCOPE_H
#define PBT_SCOPE_H

#include <linux/cpumask.h>

#include "events/route/event.h"

#define PBT_SCOPE_PIDS_MAX 512

struct pbt_selection;

/* Which threads and CPUs a session records. Changed under pbt_config_lock. */
struct pbt_scope {
	unsigned long __rcu *pids;	/* a bit for each thread, by host id; NULL for all */
	struct cgroup __rcu *cgroup;
	bool some_cpus;
	bool follow;			/* a thread's new processes join it */
	unsigned int nr_listed;
	pid_t listed[PBT_SCOPE_PIDS_MAX];
	struct cpumask cpus;
};

/* With preemption disabled. */
bool pbt_scope_has_thread(const struct pbt_scope *scope, pid_t pid);
void pbt_scope_inherit(const struct pbt_scope *scope, pid_t child, bool same_process);

/* The CPU lanes need every switch, and a thread's states need whoever wakes it. */
static __always_inline bool pbt_scope_wants(const struct pbt_scope *scope,
					    const struct pbt_event *event, const void *record)
{
	if (READ_ONCE(scope->some_cpus) && !event->is_mark &&
	    !cpumask_test_cpu(raw_smp_processor_id(), &scope->cpus))
		return false;
	if (!rcu_access_pointer(scope->pids) && !rcu_access_pointer(scope->cgroup))
		return true;
	return event->is_switch || event->is_mark || pbt_scope_has_thread(scope, current->pid) ||
	       (event->subject &&
		(!record || pbt_scope_has_thread(scope, pbt_value(event->subject, record))));
}

/* Empty text lifts the limit. */
int pbt_scope_set_pids(struct pbt_selection *selection, char *text);
int pbt_scope_set_cgroup(struct pbt_selection *selection, const char *path);
int pbt_scope_set_cpus(struct pbt_selection *selection, const char *text);
void pbt_scope_refresh(struct pbt_scope *scope);
void pbt_scope_destroy(struct pbt_scope *scope);

#endif
