// SPDX-License-Identifier: GPL-2.0
/* Narrowing a session to some threads or CPUs. */
#include <linux/cgroup.h>
#include <linux/pid_namespace.h>
#include <linux/slab.h>

#include "select/narrow.h"

/* A process id stands for all its threads, and any other id for one thread. */
static void mark_listed(const struct pbt_scope *scope, unsigned long *pids)
{
	for (unsigned int i = 0; i < scope->nr_listed; i++) {
		struct task_struct *task, *thread;

		rcu_read_lock();
		task = pid_task(find_pid_ns(scope->listed[i], &init_pid_ns), PIDTYPE_PID);
		if (task)
			set_bit(task->pid, pids);
		if (task && thread_group_leader(task))
			for_each_thread(task, thread)
				set_bit(thread->pid, pids);
		rcu_read_unlock();
	}
}

/* Catches up with the threads that were born while nobody watched. */
void pbt_scope_refresh(struct pbt_scope *scope)
{
	if (rcu_access_pointer(scope->pids))
		mark_listed(scope, pbt_config_dereference(scope->pids));
}

/* Returns how many, as host ids. The writer's namespace says what they mean. */
static int parse_pids(struct pbt_session *session, char *text, pid_t *listed)
{
	unsigned int count = 0;
	char *word;

	while ((word = strsep(&text, PBT_SEPARATORS))) {
		int local;

		if (!*word)
			continue;
		if (kstrtoint(word, 10, &local) || local <= 0)
			return pbt_refuse(session, -EINVAL, "'%.32s' is not a pid", word);
		if (count == PBT_SCOPE_PIDS_MAX)
			return pbt_refuse(session, -E2BIG, "more than %u pids; filter by cgroup",
					  PBT_SCOPE_PIDS_MAX);
		rcu_read_lock();
		listed[count] = pid_nr(find_vpid(local));
		rcu_read_unlock();
		if (!listed[count++])
			return pbt_refuse(session, -ESRCH, "no process or thread has pid %d",
					  local);
	}
	return count;
}

int pbt_scope_set_pids(struct pbt_selection *selection, char *text)
{
	struct pbt_scope *scope = &selection->scope;
	pid_t *listed = kmalloc(sizeof(scope->listed), GFP_KERNEL);
	int count = listed ? parse_pids(selection->session, text, listed) : -ENOMEM;
	unsigned long *pids = count > 0 ? kvzalloc(PID_MAX_LIMIT / 8, GFP_KERNEL) : NULL;

	if (count > 0 && !pids)
		count = -ENOMEM;
	if (count >= 0) {
		memcpy(scope->listed, listed, count * sizeof(*listed));
		scope->nr_listed = count;
		mark_listed(scope, pids);
		pids = rcu_replace_pointer(scope->pids, pids, lockdep_is_held(&pbt_config_lock));
		pbt_selection_reroute(selection);
		pbt_scope_refresh(scope);
		kvfree(pids);
	}
	kfree(listed);
	return min(count, 0);
}

#ifdef CONFIG_CGROUPS
static void put_cgroup(struct cgroup *cgroup)
{
	if (cgroup)
		cgroup_put(cgroup);
}

static struct cgroup *get_cgroup(const char *path)
{
	const char *mount = "/sys/fs/cgroup";

	return cgroup_get_from_path(path + (strstarts(path, mount) ? strlen(mount) : 0));
}
#else
static void put_cgroup(struct cgroup *cgroup)
{
}

static struct cgroup *get_cgroup(const char *path)
{
	return ERR_PTR(-EOPNOTSUPP);
}
#endif

int pbt_scope_set_cgroup(struct pbt_selection *selection, const char *path)
{
	struct cgroup *cgroup = *path ? get_cgroup(path) : NULL;

	if (IS_ERR(cgroup))
		return pbt_refuse(selection->session, PTR_ERR(cgroup),
				  "no cgroup '%.128s'; give a path in the cgroup2 hierarchy, as in /proc/PID/cgroup",
				  path);
	cgroup = rcu_replace_pointer(selection->scope.cgroup, cgroup,
				     lockdep_is_held(&pbt_config_lock));
	pbt_selection_reroute(selection);
	put_cgroup(cgroup);
	return 0;
}

int pbt_scope_set_cpus(struct pbt_selection *selection, const char *text)
{
	static struct cpumask cpus;
	bool narrows;

	lockdep_assert_held(&pbt_config_lock);
	if (!*text)
		cpumask_copy(&cpus, cpu_possible_mask);
	else if (cpulist_parse(text, &cpus) || !cpumask_subset(&cpus, cpu_possible_mask) ||
		 cpumask_empty(&cpus))
		return pbt_refuse(selection->session, -EINVAL,
				  "'%.64s' is not a list of CPUs like 0,2-3; this machine has %*pbl",
				  text, cpumask_pr_args(cpu_possible_mask));
	narrows = !cpumask_subset(selection->scope.some_cpus ? &selection->scope.cpus :
							       cpu_possible_mask, &cpus);
	cpumask_copy(&selection->scope.cpus, &cpus);
	WRITE_ONCE(selection->scope.some_cpus, !cpumask_equal(&cpus, cpu_possible_mask));
	pbt_selection_reroute(selection);
	if (narrows)
		pbt_selection_pause_switches(selection);
	return 0;
}

void pbt_scope_destroy(struct pbt_scope *scope)
{
	kvfree(pbt_config_dereference(scope->pids));
	put_cgroup(pbt_config_dereference(scope->cgroup));
}
