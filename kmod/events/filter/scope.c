// SPDX-License-Identifier: GPL-2.0
#include <linux/cgroup.h>

#include "core/thread.h"
#include "events/filter/scope.h"

/* No rcu_read_lock(): under lockdep that is an event, whose probe would come back here. */
static bool in_cgroup(pid_t pid, struct cgroup *cgroup)
{
	struct task_struct *task = pbt_find_task(pid);

	return task && task_under_cgroup_hierarchy(task, cgroup);
}

bool pbt_scope_has_thread(const struct pbt_scope *scope, pid_t pid)
{
	const unsigned long *pids = rcu_dereference_sched(scope->pids);
	struct cgroup *cgroup = rcu_dereference_sched(scope->cgroup);

	return (!pids || ((u32)pid < PID_MAX_LIMIT && test_bit(pid, pids))) &&
	       (!cgroup || in_cgroup(pid, cgroup));
}

/* Called by the parent. It also clears the bit that an earlier owner of the id left. */
void pbt_scope_inherit(const struct pbt_scope *scope, pid_t child, bool same_process)
{
	unsigned long *pids = rcu_dereference_sched(scope->pids);
	bool inside;

	if (!pids || (u32)child >= PID_MAX_LIMIT)
		return;
	/* A process is listed main thread first, so the parent may not be marked yet. */
	inside = (test_bit(current->pid, pids) || test_bit(current->tgid, pids)) &&
		 (same_process || READ_ONCE(scope->follow));
	if (inside != test_bit(child, pids))
		assign_bit(child, pids, inside);
}
