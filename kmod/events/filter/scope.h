/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBT_SCOPE_H
#define PBT_SCOPE_H

#include <linux/cpumask.h>
#include <linux/rcupdate.h>
#include <linux/sched.h>

#include "events/format/event.h"

#define PBT_SCOPE_PIDS_MAX 512

/* Which threads and CPUs a session records. Changed under pbt_config_lock. */
struct pbt_scope {
	unsigned long __rcu *pids;	/* a bit for each thread, by host id; NULL for all */
	struct cgroup __rcu *cgroup;
	pid_t unrecorded_tgid;		/* whose system calls are left out */
	bool some_cpus;
	bool follow;			/* a thread's new processes join it */
	unsigned int nr_listed;
	pid_t listed[PBT_SCOPE_PIDS_MAX];
	struct cpumask cpus;
};

/* With preemption disabled. */
bool pbt_scope_has_thread(const struct pbt_scope *scope, pid_t pid);
void pbt_scope_inherit(const struct pbt_scope *scope, pid_t child, bool same_process);

static __always_inline bool pbt_scope_has_cpu(const struct pbt_scope *scope, unsigned int cpu)
{
	return !READ_ONCE(scope->some_cpus) || cpumask_test_cpu(cpu, &scope->cpus);
}

/* The CPU lanes need every switch, and a thread's states need whoever wakes it. */
static __always_inline bool pbt_scope_wants(const struct pbt_scope *scope,
					    const struct pbt_event *event, const void *record)
{
	if (!pbt_scope_has_cpu(scope, raw_smp_processor_id()) && !event->is_mark)
		return false;
	if (!rcu_access_pointer(scope->pids) && !rcu_access_pointer(scope->cgroup))
		return true;
	return event->is_switch || event->is_mark || pbt_scope_has_thread(scope, current->pid) ||
	       (event->subject &&
		(!record || pbt_scope_has_thread(scope, pbt_value(event->subject, record))));
}

#endif
