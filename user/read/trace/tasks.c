// SPDX-License-Identifier: GPL-2.0
#include <sched.h>
#include <stdlib.h>

#include "common/message.h"
#include "read/trace/tasks.h"

static struct task *task_of(struct tasks *tasks, unsigned int cpu, int32_t pid)
{
	struct task *task = pid ? map_get(&tasks->by_pid, pid) : &tasks->running[cpu].idle;

	if (!task) {
		task = must(calloc(1, sizeof(*task)));
		map_put(&tasks->by_pid, pid, task);
	}
	return task;
}

static void name_task(struct task *task, struct text name)
{
	if (name.size)
		text_copy(task->comm, COMM_SIZE, name);
}

void tasks_presume(struct tasks *tasks, int32_t pid, int32_t tgid, struct text name)
{
	struct task *task;

	/* Leave room for the threads that the events bring. */
	if (tasks->by_pid.count >= TASKS_MAX / 2)
		return;
	task = task_of(tasks, NO_CPU, pid);
	task->tgid = task->tgid ?: tgid;
	if (!task->comm[0])
		name_task(task, name);
}

/* Takes the name of the thread in field @pid from field @comm, or supplies it if that is absent. */
static void share_name(struct tasks *tasks, struct event *event, int pid, int comm)
{
	struct task *task = task_of(tasks, event->cpu, event_number(event, pid));

	if (event_has(event, comm))
		name_task(task, event_text(event, comm));
	else
		event_set_text(event, comm, text_of(task->comm));
}

static bool follow_switch(struct tasks *tasks, struct event *event)
{
	struct running_task *running = &tasks->running[event->cpu];
	bool attributed = event->pid != IMPLIED_PID || running->known;

	if (event->pid == IMPLIED_PID) {
		event->pid = running->pid;
		event_set_number(event, SWITCH_PREV_PID, running->pid);
		event_set_number(event, SWITCH_PREV_PRIO, running->prio);
	}
	share_name(tasks, event, SWITCH_NEXT_PID, SWITCH_NEXT_COMM);
	share_name(tasks, event, SWITCH_PREV_PID, SWITCH_PREV_COMM);
	running->known = true;
	running->pid = event_number(event, SWITCH_NEXT_PID);
	running->prio = event_number(event, SWITCH_NEXT_PRIO);
	return attributed;
}

static bool follow_wake(struct tasks *tasks, struct event *event)
{
	const struct running_task *running = &tasks->running[event->cpu];

	share_name(tasks, event, WAKE_PID, WAKE_COMM);
	if (event->pid != IMPLIED_PID)
		return true;
	event->pid = running->pid;
	return running->known;
}

static void follow_birth(struct tasks *tasks, const struct event *event)
{
	int32_t pid = event_number(event, BIRTH_PID);
	struct task *child = task_of(tasks, event->cpu, pid);

	name_task(child, event_text(event, BIRTH_COMM));
	if (event_number(event, BIRTH_CLONE_FLAGS) & CLONE_THREAD)
		child->tgid = task_of(tasks, event->cpu, event->pid)->tgid;
	else
		child->tgid = pid;
}

static void follow_thread(struct tasks *tasks, struct event *event)
{
	struct task *task = task_of(tasks, event->cpu, event_number(event, THREAD_TID));

	task->tgid = event_number(event, THREAD_TGID) ?: (uint32_t)task->tgid;
	name_task(task, event_text(event, THREAD_NAME));
	event_set_text(event, THREAD_NAME, text_of(task->comm));
}

bool tasks_follow(struct tasks *tasks, struct event *event)
{
	static const struct task unknown;
	bool attributed = true;

	if (tasks->by_pid.count > TASKS_MAX)
		tasks_free(tasks);

	switch (event->type->role) {
	case ROLE_SWITCH:
		attributed = follow_switch(tasks, event);
		break;
	case ROLE_WAKING:
	case ROLE_WAKEUP:
		attributed = follow_wake(tasks, event);
		break;
	case ROLE_BIRTH:
		follow_birth(tasks, event);
		break;
	case ROLE_RENAME:
		/* Some kernels leave the pid out, and then the thread renames itself. */
		name_task(task_of(tasks, event->cpu, (int32_t)event_number(event, RENAME_PID) ?:
						     event->pid),
			  event_text(event, RENAME_NEW_COMM));
		break;
	case ROLE_DEATH:
		free(map_take(&tasks->by_pid, (int32_t)event_number(event, DEATH_PID)));
		break;
	case ROLE_THREAD:
		follow_thread(tasks, event);
		break;
	default:
		break;
	}
	event->task = map_get(&tasks->by_pid, event->pid) ?: &unknown;
	return attributed;
}

void tasks_free(struct tasks *tasks)
{
	map_clear(&tasks->by_pid, free);
}
