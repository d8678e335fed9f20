/* SPDX-License-Identifier: GPL-2.0 */
/* What `pbtrace summary` works out from a trace. */
#ifndef PBTRACE_READ_SUMMARY_H
#define PBTRACE_READ_SUMMARY_H

#include "read/trace/reader.h"

/* Threads after this many share one row, and so do the groups of a table. */
#define ROWS_MAX	(1 << 17)
#define GROUPS_MAX	4096

#define SLOWEST_MAX	5
#define RECENT_SLICES	64
#define GROUP_NAME_SIZE	48

/* Bucket 0 counts zeros, and bucket n the values from 2^(n-1) to 2^n - 1. */
struct histogram {
	uint64_t buckets[64];
};

struct durations {
	uint64_t count;
	uint64_t total;
	uint64_t worst;
	uint64_t worst_time;	/* when it began */
};

/* One thread from birth to death: a reused id gets another row. */
struct thread_row {
	uint32_t index;
	int32_t tid;
	int32_t tgid;
	char comm[COMM_SIZE];
	uint64_t run_time;
	uint64_t open_time;	/* from its last switch to the end, if it was running then */
	uint64_t slices;
	struct durations latency;
	uint64_t p99_latency;
	uint32_t worst_cpu;
	const struct thread_row *ran_instead;
};

struct live_thread {
	struct thread_row *row;
	enum { THREAD_ASLEEP, THREAD_WOKEN, THREAD_RUNNABLE, THREAD_RUNNING } state;
	bool in_syscall;
	uint64_t wake_time;
	uint64_t syscall;
	uint64_t syscall_time;
};

struct group {
	char name[GROUP_NAME_SIZE];
	struct durations durations;
};

/* One system call, interrupt or block request. */
struct operation {
	struct group *group;
	const struct thread_row *thread;	/* may be NULL */
	uint64_t time;
	uint64_t duration;
	uint32_t cpu;
	uint64_t sector;
	uint64_t bytes;
};

struct timing_table {
	struct map by_key;
	struct group **groups;
	size_t nr_groups;
	struct histogram histogram;
	struct operation slowest[SLOWEST_MAX];
	size_t nr_slowest;
};

enum { LEVEL_SOFTIRQ, LEVEL_HARDIRQ, LEVEL_VECTOR, NR_LEVELS };

struct cpu_summary {
	uint64_t events;
	uint64_t lost;
	uint64_t gaps;
	uint64_t gap_end;
	uint64_t switches;
	uint64_t busy_time;
	uint64_t idle_time;

	/* A ring, indexed by @switches. */
	struct slice {
		uint64_t start;
		int32_t tid;
		struct thread_row *row;
	} recent[RECENT_SLICES];
	struct operation interrupts[NR_LEVELS];
};

struct summary;
struct event_use;
typedef void event_handler(struct summary *summary, const struct event *event,
			   const struct event_use *use);

/* What the summary does with the events of one type. */
struct event_use {
	const struct event_type *type;
	uint64_t count;
	event_handler *handle;
	int level;
	struct { uint8_t key, name, device, sector, bytes; } fields;
};

struct summary {
	const struct reader *reader;
	struct pool pool;
	struct event_use *uses;		/* by type */
	struct cpu_summary *cpus[TRACE_CPUS + 1];
	uint64_t start_time;
	uint64_t end_time;
	uint64_t gap_end;		/* the latest, on any CPU */
	uint64_t left_out;		/* durations that overlap a gap */

	struct map live_threads;
	struct thread_row idle;
	struct thread_row **rows;
	size_t nr_rows;
	struct histogram latencies;
	struct spool latency_log;

	struct timing_table syscalls;
	struct timing_table interrupts;
	struct timing_table block;
	struct map requests;		/* in flight */
};

static inline void histogram_add(struct histogram *histogram, uint64_t value)
{
	histogram->buckets[value ? 64 - __builtin_clzll(value) : 0]++;
}

/* True if this is the worst so far. */
static inline bool durations_add(struct durations *durations, uint64_t time, uint64_t duration)
{
	durations->total += duration;
	if (durations->count++ && duration <= durations->worst)
		return false;
	durations->worst = duration;
	durations->worst_time = time;
	return true;
}

static inline uint64_t durations_mean(const struct durations *durations)
{
	return durations->count ? durations->total / durations->count : 0;
}

/* The true end of what began before @gap_end may have been lost, so it is not measured. */
static inline bool overlaps_gap(struct summary *summary, uint64_t time, uint64_t gap_end)
{
	summary->left_out += time < gap_end;
	return time < gap_end;
}

/* threads.c */
struct live_thread *thread_of_event(struct summary *summary, const struct event *event);
event_handler *thread_handler(const struct reader *reader, const struct event_type *type);
void threads_finish(struct summary *summary);

/* percentile.c */
void latency_log_add(struct summary *summary, const struct thread_row *row, uint64_t latency);
void find_p99_latencies(struct summary *summary);

/* timings.c */
void timings_choose(const struct reader *reader, struct event_use *uses);
void timings_finish(struct summary *summary);
void timings_free(struct summary *summary);

/* text.c and json.c. Each table has at most @top rows. */
void summary_print_text(const struct summary *summary, size_t top);
void summary_print_json(const struct summary *summary, size_t top);

/* views.c. The caller frees each list, which ends with NULL. */
const struct thread_row **threads_by_run_time(const struct summary *summary);
const struct thread_row **threads_by_latency(const struct summary *summary);
const struct event_use **events_by_count(const struct summary *summary);
struct cpu_summary summary_of_all_cpus(const struct summary *summary);

#endif
