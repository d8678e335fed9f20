// SPDX-License-Identifier: GPL-2.0
/* The packet that names a thread and puts it under its process. */
#include <linux/pid_namespace.h>
#include <pbtrace/source.h>
#include <pbtrace/buffer.h>

#include "core/thread.h"

/* By its host id. With preemption disabled, which keeps the task from being freed. */
struct task_struct *pbt_find_task(pid_t pid)
{
	struct task_struct *task;

	/* A thread that has been reaped still runs up to its last switch. */
	if (pid == current->pid)
		return current;
	rcu_read_lock();
	task = pid_task(find_pid_ns(pid, &init_pid_ns), PIDTYPE_PID);
	rcu_read_unlock();
	return task;
}

/* Its id in its own pid namespace, or 0 if that is the host's. */
pid_t pbt_inner_pid(struct task_struct *task)
{
	struct pid *pid = READ_ONCE(task->thread_pid);

	return pid && pid->level ? pid->numbers[pid->level].nr : 0;
}

static void add_comm(struct pb_buffer *b, u32 field, const char *comm)
{
	pb_add_bytes(b, field, comm, strnlen(comm, TASK_COMM_LEN - 1));
}

static void add_process(struct pb_buffer *b, struct task_struct *task, const char *name)
{
	struct task_struct *leader = READ_ONCE(task->group_leader);
	u8 *process = pb_begin(b, PF_TREE_PROCESS);

	pb_add_uint(b, PF_PROCESS_PID, task->tgid);
	pb_add_uint(b, PF_PROCESS_PPID, rcu_dereference_sched(leader->real_parent)->tgid);
	add_comm(b, PF_PROCESS_CMDLINE, task == leader ? name : leader->comm);
	if (pbt_inner_pid(leader))
		pb_add_uint(b, PF_PROCESS_NSPID, pbt_inner_pid(leader));
	pb_end(b, process);
}

/*
 * With preemption disabled, and PBT_THREAD_PACKET_MAX of room. @with_process also
 * names the process, after its main thread, in place of any command line.
 */
u8 *pbt_put_thread(u8 *p, struct task_struct *task, const char *name, u64 ns, bool with_process)
{
	struct pb_buffer b = pb_buffer(p, PBT_THREAD_PACKET_MAX);
	u8 *packet = pb_begin(&b, PF_TRACE_PACKET), *tree, *thread;
	pid_t inner = pbt_inner_pid(task);

	pb_add_uint(&b, PF_PACKET_TIMESTAMP, ns);
	tree = pb_begin(&b, PF_PACKET_PROCESS_TREE);
	/* Nothing keeps the relatives of a reaped thread. Perfetto takes inner ids in pairs. */
	with_process = (with_process || inner) && pid_alive(task);
	if (with_process)
		add_process(&b, task, name);
	thread = pb_begin(&b, PF_TREE_THREAD);
	pb_add_uint(&b, PF_THREAD_TID, task->pid);
	pb_add_uint(&b, PF_THREAD_TGID, task->tgid);
	add_comm(&b, PF_THREAD_NAME, name);
	if (inner && with_process)
		pb_add_uint(&b, PF_THREAD_NSTID, inner);
	pb_end(&b, thread);
	pb_end(&b, tree);
	pb_end(&b, packet);
	return b.pos;
}
