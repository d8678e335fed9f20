// SPDX-License-Identifier: GPL-2.0
/*
 * Run times and wake-up latencies. The rules are those of Perfetto's sched and
 * thread_state tables, so that the UI and a summary tell the same story.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "common/message.h"
#include "read/summary/summary.h"

static struct thread_row *new_row(struct summary *summary, int32_t tid)
{
	struct thread_row *row;

	if (summary->nr_rows > ROWS_MAX)
		return summary->rows[ROWS_MAX];
	row = pool_alloc(&summary->pool, sizeof(*row));
	row->index = summary->nr_rows;
	row->tid = tid;
	if (row->index == ROWS_MAX) {
		row->tid = NO_PID;
		strcpy(row->comm, "(the others)");
	}
	summary->rows = array_extend(summary->rows, summary->nr_rows, sizeof(row));
	summary->rows[summary->nr_rows++] = row;
	return row;
}

static void name_row(struct thread_row *row, const struct task *task)
{
	if (!task || row->tid <= 0)
		return;
	if (task->comm[0])
		memcpy(row->comm, task->comm, COMM_SIZE);
	row->tgid = task->tgid ?: row->tgid;
}

/* NULL for the idle threads. The result is valid until the next call. */
static struct live_thread *thread_of(struct summary *summary, int32_t tid, const struct task *task)
{
	struct live_thread *thread;

	if (tid <= 0)
		return NULL;
	thread = map_get(&summary->live_threads, tid);
	if (!thread) {
		if (summary->live_threads.count >= TASKS_MAX)
			map_clear(&summary->live_threads, free);
		thread = must(calloc(1, sizeof(*thread)));
		thread->row = new_row(summary, tid);
		map_put(&summary->live_threads, tid, thread);
	}
	name_row(thread->row, task ?: map_get(&summary->reader->tasks.by_pid, tid));
	return thread;
}

struct live_thread *thread_of_event(struct summary *summary, const struct event *event)
{
	return thread_of(summary, event->pid, event->task);
}

static struct live_thread *thread_in(struct summary *summary, const struct event *event, int field)
{
	return thread_of(summary, event_number(event, field), NULL);
}

static struct slice *recent_slice(struct cpu_summary *cpu, uint64_t age)
{
	return &cpu->recent[(cpu->switches - 1 - age) % RECENT_SLICES];
}

/* Whose slice took the most of this CPU from @start to @end. */
static const struct thread_row *longest_runner(struct cpu_summary *cpu, uint64_t start,
					       uint64_t end)
{
	const struct thread_row *runner = NULL;
	uint64_t longest = 0;

	for (uint64_t age = 0; age < MIN(cpu->switches, RECENT_SLICES) && end > start; age++) {
		const struct slice *slice = recent_slice(cpu, age);
		uint64_t length = end - MAX(slice->start, start);

		if (length > longest) {
			longest = length;
			runner = slice->row;
		}
		end = slice->start;
	}
	return runner;
}

static void add_latency(struct summary *summary, const struct live_thread *thread,
			const struct event *event)
{
	uint64_t latency = event->time - thread->wake_time;
	struct thread_row *row = thread->row;

	if (overlaps_gap(summary, thread->wake_time, summary->gap_end))
		return;
	histogram_add(&summary->latencies, latency);
	latency_log_add(summary, row, latency);
	if (durations_add(&row->latency, thread->wake_time, latency)) {
		row->worst_cpu = event->cpu;
		row->ran_instead = longest_runner(summary->cpus[event->cpu], thread->wake_time,
						  event->time);
	}
}

static uint64_t end_slice(struct cpu_summary *cpu, uint64_t time)
{
	const struct slice *slice = recent_slice(cpu, 0);

	*(slice->tid ? &cpu->busy_time : &cpu->idle_time) += time - slice->start;
	return time - slice->start;
}

static void on_switch(struct summary *summary, const struct event *event,
		      const struct event_use *use)
{
	struct cpu_summary *cpu = summary->cpus[event->cpu];
	struct live_thread *thread = thread_in(summary, event, SWITCH_PREV_PID);
	const struct slice *last = recent_slice(cpu, 0);

	/* If another thread leaves than the one that came, a switch is missing. */
	if (cpu->switches && last->tid == (int32_t)event_number(event, SWITCH_PREV_PID)) {
		last->row->run_time += end_slice(cpu, event->time);
		last->row->slices++;
	}
	/* A thread that was preempted on its way to sleep can still be woken. */
	if (thread)
		thread->state = event_number(event, SWITCH_PREV_STATE) ? THREAD_ASLEEP :
									 THREAD_RUNNABLE;

	thread = thread_in(summary, event, SWITCH_NEXT_PID);
	if (thread && thread->state == THREAD_WOKEN)
		add_latency(summary, thread, event);
	if (thread)
		thread->state = THREAD_RUNNING;
	cpu->switches++;
	*recent_slice(cpu, 0) = (struct slice){
		event->time, event_number(event, SWITCH_NEXT_PID),
		thread ? thread->row : &summary->idle
	};
}

static void wake(struct live_thread *thread, uint64_t time)
{
	if (thread && thread->state == THREAD_ASLEEP) {
		thread->state = THREAD_WOKEN;
		thread->wake_time = time;
	}
}

static void on_wake(struct summary *summary, const struct event *event,
		    const struct event_use *use)
{
	wake(thread_in(summary, event, WAKE_PID), event->time);
}

static void forget(struct summary *summary, int32_t tid)
{
	free(map_take(&summary->live_threads, tid));
}

static void on_birth(struct summary *summary, const struct event *event,
		     const struct event_use *use)
{
	forget(summary, event_number(event, BIRTH_PID));
	wake(thread_in(summary, event, BIRTH_PID), event->time);
}

static void on_death(struct summary *summary, const struct event *event,
		     const struct event_use *use)
{
	forget(summary, event_number(event, DEATH_PID));
}

static void on_rename(struct summary *summary, const struct event *event,
		      const struct event_use *use)
{
	thread_of(summary, (int32_t)event_number(event, RENAME_PID) ?: event->pid, NULL);
}

event_handler *thread_handler(const struct reader *reader, const struct event_type *type)
{
	switch (type->role) {
	case ROLE_SWITCH:
		return on_switch;
	case ROLE_WAKING:
		return on_wake;
	case ROLE_WAKEUP:
		/* It comes a little later, so it only stands in for a missing sched_waking. */
		return schema_has(&reader->schema, ROLE_WAKING) ? NULL : on_wake;
	case ROLE_BIRTH:
		return on_birth;
	case ROLE_DEATH:
		return on_death;
	case ROLE_RENAME:
		return on_rename;
	default:
		return NULL;
	}
}

void threads_finish(struct summary *summary)
{
	for (unsigned int number = 0; number < TRACE_CPUS; number++) {
		struct cpu_summary *cpu = summary->cpus[number];

		if (cpu && cpu->switches)
			recent_slice(cpu, 0)->row->open_time += end_slice(cpu, summary->end_time);
	}
	map_clear(&summary->live_threads, free);
	find_p99_latencies(summary);
}
