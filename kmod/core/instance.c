// SPDX-License-Identifier: GPL-2.0
/* The life of a source in a session: set up, start, flush, stop, destroy. */
#include <linux/cpu.h>
#include <linux/delay.h>
#include <linux/sched/isolation.h>
#include <linux/slab.h>

#include "core/instance.h"
#include "core/session.h"
#include "core/writer.h"

static struct pbtrace_writer *writer_of(struct pbt_instance *instance, unsigned int cpu)
{
	/* writer_of:A, pairs with equip_cpu:B. */
	struct pbtrace_writer *w = smp_load_acquire(per_cpu_ptr(instance->writers, cpu));

	return w == &pbt_no_writer ? NULL : w;
}

int pbt_instance_equip_cpu(struct pbt_instance *instance, unsigned int cpu)
{
	struct pbtrace_writer *w;

	if (writer_of(instance, cpu) || !pbt_session_ring(instance->session, cpu))
		return 0;
	w = pbt_writers_create(instance, cpu);
	if (IS_ERR(w))
		return PTR_ERR(w);
	/* equip_cpu:B, the writer is built before it is counted. Pairs with writer_of:A. */
	smp_store_release(per_cpu_ptr(instance->writers, cpu), w);
	return 0;
}

u64 pbt_instance_events(struct pbt_instance *instance)
{
	unsigned int cpu;
	u64 events = 0;

	for_each_possible_cpu(cpu)
		for (struct pbtrace_writer *w = writer_of(instance, cpu); w; w = w->nested)
			events += READ_ONCE(w->events);
	return events;
}

struct flush_request {
	struct pbtrace_writer *writer;
	bool done;
};

static void flush_writer(void *data)
{
	struct flush_request *request = data;

	request->done = pbt_writer_flush(request->writer);
}

/* A writer is flushed by its own CPU, between two events, unless that CPU is down. */
static void publish_writer(struct pbtrace_writer *w)
{
	struct flush_request request = { w };

	for (unsigned int tries = 0; !request.done; tries++) {
		if (tries > 8)
			usleep_range(20, 100);
		if (smp_call_function_single(w->cpu, flush_writer, &request, true)) {
			preempt_disable();
			flush_writer(&request);
			preempt_enable();
		}
	}
}

static bool cpu_isolated(unsigned int cpu)
{
	return !housekeeping_cpu(cpu, HK_TYPE_TICK) || !housekeeping_cpu(cpu, HK_TYPE_DOMAIN);
}

static void instance_publish(struct pbt_instance *instance, enum pbt_flush which)
{
	unsigned int cpu;

	lockdep_assert_held(&instance->session->lock);
	cpus_read_lock();
	for_each_possible_cpu(cpu) {
		struct pbtrace_writer *outermost = writer_of(instance, cpu);

		if (which == PBT_FLUSH_HOUSEKEEPING && cpu_isolated(cpu))
			continue;
		for (struct pbtrace_writer *w = outermost; w; w = w->nested)
			if (pbt_writer_pending(w) || (which == PBT_FLUSH_ALL && w == outermost))
				publish_writer(w);
	}
	cpus_read_unlock();
}

void pbt_instance_cpu_gone(struct pbt_instance *instance, unsigned int cpu)
{
	for (struct pbtrace_writer *w = writer_of(instance, cpu); w; w = w->nested)
		publish_writer(w);
}

void pbt_instances_publish(struct pbt_session *session, enum pbt_flush which)
{
	struct pbt_instance *instance;

	list_for_each_entry(instance, &session->instances, node)
		instance_publish(instance, which);
}

/**
 * pbtrace_postpone() - finish a stop or flush later
 * @instance: the one whose callback is running
 *
 * The instance goes on recording until pbtrace_complete(), or for
 * PBTRACE_POSTPONE_MS.
 *
 * Context: A stop or flush callback.
 * Return: The ticket for pbtrace_complete().
 */
unsigned int pbtrace_postpone(struct pbtrace_instance *instance)
{
	struct pbt_instance *self = pbt_instance(instance);

	self->ticket = self->ticket + 1 ?: 1;
	atomic_set(&self->awaited, self->ticket);
	return self->ticket;
}
EXPORT_SYMBOL_GPL(pbtrace_postpone);

/**
 * pbtrace_complete() - finish what pbtrace_postpone() put off
 * @instance: the same; its destroy callback must wait for this call to return
 * @ticket: from that call. One that has timed out is ignored.
 *
 * Context: Any in which wake_up() is allowed.
 */
void pbtrace_complete(struct pbtrace_instance *instance, unsigned int ticket)
{
	struct pbt_instance *self = pbt_instance(instance);

	if (atomic_cmpxchg(&self->awaited, ticket, 0) == ticket)
		wake_up(&self->completed);
}
EXPORT_SYMBOL_GPL(pbtrace_complete);

static unsigned long postpone_deadline(void)
{
	return jiffies + msecs_to_jiffies(PBTRACE_POSTPONE_MS);
}

static void await_completion(struct pbt_instance *instance, unsigned long deadline)
{
	/* await:A, what the source wrote first. Pairs with the cmpxchg in pbtrace_complete(). */
	if (!wait_event_timeout(instance->completed, !atomic_read_acquire(&instance->awaited),
				max_t(long, deadline - jiffies, 1)))
		pr_notice_ratelimited("source %s did not finish within %u ms\n",
				      instance->public.source->name, PBTRACE_POSTPONE_MS);
	atomic_set(&instance->awaited, 0);
}

void pbt_instances_ask_flush(struct pbt_session *session)
{
	unsigned long deadline = postpone_deadline();
	struct pbt_instance *instance;

	list_for_each_entry(instance, &session->instances, node)
		if (instance->running && instance->public.source->flush)
			instance->public.source->flush(&instance->public);
	list_for_each_entry(instance, &session->instances, node)
		await_completion(instance, deadline);
}

static void instance_start(struct pbt_instance *instance)
{
	struct pbtrace_source *source = instance->public.source;

	if (instance->running)
		return;
	static_branch_inc(&source->enabled);
	WRITE_ONCE(instance->running, true);
	set_bit(instance->public.slot, &source->running);
	if (source->start)
		source->start(&instance->public);
}

static void instance_ask_stop(struct pbt_instance *instance)
{
	if (instance->running && instance->public.source->stop)
		instance->public.source->stop(&instance->public);
}

static void instance_finish_stop(struct pbt_instance *instance, unsigned long deadline)
{
	struct pbtrace_source *source = instance->public.source;

	if (!instance->running)
		return;
	await_completion(instance, deadline);
	clear_bit(instance->public.slot, &source->running);
	/* No writer gets a chunk from now on, and the flush takes away those they have. */
	WRITE_ONCE(instance->running, false);
	instance_publish(instance, PBT_FLUSH_ALL);
	static_branch_dec(&source->enabled);
}

void pbt_instances_start(struct pbt_session *session)
{
	struct pbt_instance *instance;

	list_for_each_entry(instance, &session->instances, node)
		instance_start(instance);
}

/* In reverse, so that the first instance, which follows threads, sees the others out. */
void pbt_instances_stop(struct pbt_session *session)
{
	unsigned long deadline = postpone_deadline();
	struct pbt_instance *instance;

	list_for_each_entry_reverse(instance, &session->instances, node)
		instance_ask_stop(instance);
	list_for_each_entry_reverse(instance, &session->instances, node)
		instance_finish_stop(instance, deadline);
}

static void instance_free(struct pbt_instance *instance)
{
	free_percpu(instance->writers);
	kfree(instance->public.config);
	kfree(instance);
}

static struct pbt_instance *instance_alloc(const char *config)
{
	struct pbt_instance *instance = kzalloc(sizeof(*instance), GFP_KERNEL);
	unsigned int cpu;

	if (!instance)
		return NULL;
	init_waitqueue_head(&instance->completed);
	instance->public.config = kstrdup(config, GFP_KERNEL);
	instance->writers = __alloc_percpu(sizeof(*instance->writers), sizeof(void *));
	if (!instance->public.config || !instance->writers) {
		instance_free(instance);
		return NULL;
	}
	for_each_possible_cpu(cpu) {
		*per_cpu_ptr(instance->writers, cpu) = &pbt_no_writer;
	}
	return instance;
}

static void instance_set_visible(struct pbt_instance *instance, bool visible)
{
	struct pbtrace_source *source = instance->public.source;

	mutex_lock(&source->lock);
	rcu_assign_pointer(source->instances[instance->public.slot],
			   visible ? &instance->public : NULL);
	mutex_unlock(&source->lock);
}

struct pbt_instance *pbt_instance_create(struct pbt_session *session,
					 struct pbtrace_source *source, const char *config,
					 void *context)
{
	struct pbt_instance *instance = instance_alloc(config);
	unsigned int cpu;
	int err;

	if (!instance)
		return ERR_PTR(-ENOMEM);
	instance->session = session;
	instance->public.source = source;
	instance->public.context = context;
	instance->public.slot = session->slot;
	err = pbt_session_allocate(session);
	if (!err && source->setup)
		err = source->setup(&instance->public);
	if (err) {
		instance_free(instance);
		pbt_session_trim(session);
		return ERR_PTR(err);
	}

	mutex_lock(&session->lock);
	cpus_read_lock();
	list_add_tail(&instance->node, &session->instances);
	for_each_online_cpu(cpu)
		err = err ?: pbt_instance_equip_cpu(instance, cpu);
	cpus_read_unlock();
	instance_set_visible(instance, true);
	if (!err && session->enabled)
		instance_start(instance);
	mutex_unlock(&session->lock);

	if (err)
		pbt_instance_destroy(instance);
	return err ? ERR_PTR(err) : instance;
}

void pbt_instance_destroy(struct pbt_instance *instance)
{
	struct pbtrace_source *source = instance->public.source;
	struct pbt_session *session = instance->session;
	unsigned int cpu;

	mutex_lock(&session->lock);
	instance_ask_stop(instance);
	instance_finish_stop(instance, postpone_deadline());
	session->past_events += pbt_instance_events(instance);
	cpus_read_lock();
	list_del(&instance->node);
	cpus_read_unlock();
	mutex_unlock(&session->lock);

	/* Trace points and probes reach the instance only with preemption disabled. */
	instance_set_visible(instance, false);
	synchronize_rcu();

	for_each_possible_cpu(cpu)
		pbt_writers_destroy(writer_of(instance, cpu));
	if (source->destroy)
		source->destroy(&instance->public);
	instance_free(instance);
	pbt_session_trim(session);
}

struct pbt_instance *pbt_instance_find(struct pbt_session *session, struct pbtrace_source *source)
{
	struct pbt_instance *instance;

	lockdep_assert_held(&pbt_config_lock);
	list_for_each_entry(instance, &session->instances, node)
		if (instance->public.source == source)
			return instance;
	return NULL;
}

/**
 * pbtrace_lock_instance() - reach an instance from outside a trace point
 * @source: the source
 * @slot: the instance's slot, below PBTRACE_SESSIONS_MAX
 *
 * Context: May sleep. One lock serves all of a source's instances.
 * Return: The instance, which stays until pbtrace_unlock_instance(); or NULL,
 * with nothing locked.
 */
struct pbtrace_instance *pbtrace_lock_instance(struct pbtrace_source *source, unsigned int slot)
{
	struct pbtrace_instance *instance;

	if (slot >= PBTRACE_SESSIONS_MAX)
		return NULL;
	mutex_lock(&source->lock);
	instance = rcu_dereference_protected(source->instances[slot],
					     lockdep_is_held(&source->lock));
	if (!instance)
		mutex_unlock(&source->lock);
	return instance;
}
EXPORT_SYMBOL_GPL(pbtrace_lock_instance);

/**
 * pbtrace_unlock_instance() - undo pbtrace_lock_instance()
 * @instance: what it returned
 *
 * Context: The task that locked it.
 */
void pbtrace_unlock_instance(struct pbtrace_instance *instance)
{
	mutex_unlock(&instance->source->lock);
}
EXPORT_SYMBOL_GPL(pbtrace_unlock_instance);

/**
 * pbtrace_refuse() - tell the user why setup fails
 * @instance: the one being set up
 * @error: a negative errno
 * @format: the cause and the remedy, in one line
 *
 * Context: A setup callback.
 * Return: @error.
 */
int pbtrace_refuse(struct pbtrace_instance *instance, int error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	pbt_refuse(pbt_instance(instance)->session, error, "%s: %pV", instance->source->name,
		   &(struct va_format){ format, &args });
	va_end(args);
	return error;
}
EXPORT_SYMBOL_GPL(pbtrace_refuse);

/**
 * pbtrace_define() - put packets into every file of the session, outside the rings
 * @instance: names the session
 * @packets: whole TracePackets, each with its tag and size
 * @size: their length
 *
 * Context: May sleep.
 * Return: 0, -ENOMEM, or -ENOSPC once the session has 32 MiB of them.
 */
int pbtrace_define(struct pbtrace_instance *instance, const void *packets, size_t size)
{
	return pbt_log_append_once(&pbt_instance(instance)->session->definitions, packets, size);
}
EXPORT_SYMBOL_GPL(pbtrace_define);
