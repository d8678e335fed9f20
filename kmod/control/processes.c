// SPDX-License-Identifier: GPL-2.0
/* Every process by its host id, which /proc cannot give a recorder in a pid namespace. */
#include <linux/cred.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>
#include <pbtrace/source.h>

#include "control/processes.h"

/* Looks at the next pid from the cursor on. False at the end. */
static bool next_pid(u64 *cursor, struct pbtrace_process *process)
{
	struct task_struct *task;
	struct pid *pid;

	memset(process, 0, sizeof(*process));
	rcu_read_lock();
	pid = *cursor < PID_MAX_LIMIT ? find_ge_pid(*cursor, &init_pid_ns) : NULL;
	task = pid_task(pid, PIDTYPE_TGID);
	if (task) {
		process->seen_ns = pbtrace_now();
		process->pid = task->tgid;
		process->ppid = task_ppid_nr_ns(task, &init_pid_ns);
		process->local_pid = pid_vnr(pid);
		process->uid = from_kuid(&init_user_ns, task_uid(task));
		memcpy(process->comm, task->comm, sizeof(process->comm) - 1);
	}
	if (pid)
		*cursor = pid_nr(pid) + 1;
	rcu_read_unlock();
	return pid;
}

int pbt_processes_read(struct pbtrace_read *read)
{
	struct pbtrace_process __user *to = u64_to_user_ptr(read->buffer);
	u64 room = read->size / sizeof(*to), count = 0;
	struct pbtrace_process process;

	while (count < room && next_pid(&read->cursor, &process)) {
		if (process.pid && copy_to_user(&to[count++], &process, sizeof(process)))
			return -EFAULT;
		cond_resched();
	}
	read->size = count * sizeof(*to);
	return 0;
}
