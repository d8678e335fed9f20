/* SPDX-License-Identifier: GPL-2.0 */
/* Each thread's name and process, and each CPU's thread, as of the latest event. */
#ifndef PBTRACE_READ_TASKS_H
#define PBTRACE_READ_TASKS_H

#include "common/map.h"
#include "read/trace/event.h"

/* With more threads than this alive at once, all are forgotten and learnt again. */
#define TASKS_MAX (1 << 18)

struct tasks {
	struct map by_pid;
	struct running_task {
		bool known;
		int32_t pid;
		int32_t prio;
		struct task idle;	/* pid 0 is another thread on each CPU */
	} running[TRACE_CPUS + 1];
};

/* What a process list says of a thread holds from the start, until events say otherwise. */
void tasks_presume(struct tasks *tasks, int32_t pid, int32_t tgid, struct text name);

/*
 * Learns from @event, and fills in what it leaves implied. False for a compact
 * event ahead of its CPU's first switch: nobody can tell whose it is.
 */
bool tasks_follow(struct tasks *tasks, struct event *event);

void tasks_free(struct tasks *tasks);

#endif
