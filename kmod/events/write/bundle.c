// SPDX-License-Identifier: GPL-2.0
#include <linux/cgroup.h>
#include <linux/sched/signal.h>

#include "core/thread.h"
#include "events/write/bundle.h"

/* Enough for any chunk. */
#define SIZE_WIDTH	3
#define BUNDLE_HEAD_MAX	16
/* Naming one thread: its packet, the bundle that follows, and its task_context. */
#define NAMING_MAX	(PBT_THREAD_PACKET_MAX + BUNDLE_HEAD_MAX + 96)

struct task_context {
	u64 cgroup_id;
	u32 pid, ns_pid;
};

static struct pbt_layout *context_layout;

/*
 * A rename is traced before the name changes. An interrupt or another CPU that
 * named the thread in between would have the last word, with the old name.
 */
static u64 outdated_names[256];

static u64 *outdated_name(const struct task_struct *task)
{
	return &outdated_names[(u32)task->pid % ARRAY_SIZE(outdated_names)];
}

/* Of this thread under this name. It changes each second, in case the name comes back unseen. */
static u64 name_token(const struct task_struct *task)
{
	return pbtrace_hash(task->comm, sizeof(task->comm)) + task->start_time + jiffies / HZ;
}

int pbt_bundles_init(void)
{
	static struct pbt_field fields[] = {
		PBT_OWN_FIELD(struct task_context, pid, PBT_UNSIGNED),
		PBT_OWN_FIELD(struct task_context, ns_pid, PBT_UNSIGNED),
		PBT_OWN_FIELD(struct task_context, cgroup_id, PBT_UNSIGNED),
	};

	context_layout = pbt_layout_described(&PBT_OWN_FORMAT("task_context", fields));
	return PTR_ERR_OR_ZERO(context_layout);
}

void pbt_bundles_exit(void)
{
	pbt_layout_free(context_layout);
}

int pbt_bundle_define(struct pbtrace_instance *instance)
{
	return pbt_layout_define(context_layout, instance);
}

/* Perfetto may swap scheduler events that tie, and clocks other than the TSC can be coarse. */
__pbt_cold void pbt_bundle_read_coarse_clock(struct pbtrace_writer *w)
{
	struct pbt_bundle *b = pbt_bundle(w);

	b->last_coarse_ns = max(ktime_get_boot_fast_ns(), b->last_coarse_ns + 1);
}

static void open_bundle(struct pbtrace_writer *w)
{
	struct pbt_bundle *b = pbt_bundle(w);

	b->packet = pb_open(w->pos, PF_TRACE_PACKET, SIZE_WIDTH);
	b->body = pb_open(pb_put_uint(b->packet, PF_PACKET_SEQUENCE_ID, PBTRACE_KERNEL_SEQUENCE),
			  PF_PACKET_FTRACE_EVENTS, SIZE_WIDTH);
	w->pos = pb_put_padded(pb_put_tag(b->body, PF_BUNDLE_CPU, PB_VARINT), w->cpu, 2);
}

static void close_bundle(struct pbtrace_writer *w)
{
	struct pbt_bundle *b = pbt_bundle(w);

	if (w->pos == b->body + 3) {
		w->pos = b->packet - SIZE_WIDTH - 1;
		return;
	}
	pb_close(b->body, w->pos, SIZE_WIDTH);
	pb_close(b->packet, w->pos, SIZE_WIDTH);
}

/* What comes next may be earlier than what came before. Needs BUNDLE_HEAD_MAX of room. */
void pbt_bundle_restart(struct pbtrace_writer *w)
{
	close_bundle(w);
	open_bundle(w);
}

void pbt_bundle_begin_chunk(struct pbtrace_writer *w)
{
	struct pbt_bundle *b = pbt_bundle(w);

	if (pbt_writer_stands_alone(w))
		memset(b->threads, 0, sizeof(b->threads));
	b->end = w->limit;
	open_bundle(w);
}

void pbt_bundle_end_chunk(struct pbtrace_writer *w)
{
	struct pbt_bundle *b = pbt_bundle(w);

	if (b->compact.rows[PBT_SWITCHES].count) {
		b->last_switch_ns = b->compact.rows[PBT_SWITCHES].last_ns;
		b->running_pid = pbt_compact_last_pid(&b->compact);
	}
	w->pos = pbt_compact_join(&b->compact, w->pos);
	close_bundle(w);
}

/* Takes back the room that was promised to CompactSched rows, then changes chunks if need be. */
static bool make_room(struct pbtrace_writer *w, size_t size)
{
	struct pbt_bundle *b = pbt_bundle(w);

	if (pbt_writer_fits(w, size))
		return true;
	if (w->limit)
		w->limit = b->end - pbt_compact_settle(&b->compact);
	return pbt_writer_fits(w, size) || pbt_writer_refill(w);
}

static void put_event(struct pbtrace_writer *w, const struct pbt_layout *layout, const void *record,
		      size_t max, u64 ns)
{
	struct pbt_open_event event = pbt_event_open(w, max, ns, current->pid);

	pbt_event_close(w, max, event, pbt_layout_put(event.payload, layout, record, max));
}

/* A thread with no context is in the root cgroup, unless it has @moved back there. */
static void put_context(struct pbtrace_writer *w, struct task_struct *task, bool moved)
{
	struct task_context context = { .pid = task->pid, .ns_pid = pbt_inner_pid(task) };
	bool at_root = true;

#ifdef CONFIG_CGROUPS
	rcu_read_lock();
	at_root = !task_dfl_cgroup(task)->level;
	context.cgroup_id = cgroup_id(task_dfl_cgroup(task));
	rcu_read_unlock();
#endif
	if (context.ns_pid || !at_root || moved)
		put_event(w, context_layout, &context, context_layout->fixed_max,
			  pbt_bundle_now(w));
}

static void name_thread(struct pbtrace_writer *w, struct task_struct *task, const char *name)
{
	close_bundle(w);
	w->pos = pbt_put_thread(w->pos, task, name, pbt_bundle_now(w), pbt_writer_stands_alone(w));
	open_bundle(w);
	put_context(w, task, false);
}

static void remember(struct pbtrace_writer *w, pid_t pid)
{
	*pbt_thread_slot(w, pid) = (struct pbt_known_thread){ pid, pbt_compact_thread(pid) };
}

static void introduce(struct pbtrace_writer *w, pid_t pid)
{
	struct task_struct *task = pid ? pbt_find_task(pid) : NULL;

	/* A chunk that stands alone may outlive the rename's, and the old name beats none. */
	if (task &&
	    (pbt_writer_stands_alone(w) || READ_ONCE(*outdated_name(task)) != name_token(task)))
		name_thread(w, task, task->comm);
	remember(w, pid);
}

bool pbt_bundle_prepare(struct pbtrace_writer *w, size_t max, pid_t other_pid)
{
	if (!make_room(w, PBT_HEAD_MAX + max + 2 * NAMING_MAX))
		return false;
	if (!pbt_thread_known(w, current->pid))
		introduce(w, current->pid);
	if (!pbt_thread_known(w, other_pid))
		introduce(w, other_pid);
	return true;
}

/* @other_pid is a thread that the event is about, or the current one. */
bool pbt_bundle_write(struct pbtrace_writer *w, const struct pbt_layout *layout,
		      const struct pbt_layout *extra, const void *record, pid_t other_pid)
{
	size_t max = pbt_layout_max(layout, record);
	size_t extra_max = extra ? pbt_layout_max(extra, record) : 0;
	size_t both = max + (extra ? PBT_HEAD_MAX + extra_max : 0);
	u64 ns;

	if (both > PBT_PAYLOAD_MAX || !pbt_bundle_ready(w, both, other_pid))
		return false;
	ns = pbt_bundle_now(w);
	put_event(w, layout, record, max, ns);
	if (extra)
		put_event(w, extra, record, extra_max, ns);
	return true;
}

/* In Perfetto a name from a process tree outranks task_rename, so it takes another tree. */
void pbt_bundle_rename(struct pbt_instance *instance, pid_t pid, const char *name)
{
	struct task_struct *task = pbt_find_task(pid);
	struct pbtrace_writer *w = task ? pbt_writer_get(instance) : NULL;

	if (!w)
		return;
	if (make_room(w, NAMING_MAX)) {
		WRITE_ONCE(*outdated_name(task),
			   strncmp(name, task->comm, sizeof(task->comm)) ? name_token(task) : 0);
		name_thread(w, task, name);
		remember(w, pid);
	}
	pbt_writer_release(w);
}

/* After a move to another cgroup. A process moves under its main thread's id. */
void pbt_bundle_move(struct pbt_instance *instance, pid_t pid)
{
	struct task_struct *task = pbt_find_task(pid), *thread;
	struct pbtrace_writer *w = task ? pbt_writer_get(instance) : NULL;

	if (!w)
		return;
	rcu_read_lock();
	for_each_thread(task, thread)
		if ((thread == task || thread_group_leader(task)) &&
		    pbt_bundle_ready(w, context_layout->fixed_max, thread->pid))
			put_context(w, thread, true);
	rcu_read_unlock();
	pbt_writer_release(w);
}
