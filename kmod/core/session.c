// SPDX-License-Identifier: GPL-2.0
/* A session: rings, the source instances that fill them, and one switch. */
#include <linux/cpu.h>
#include <linux/mm.h>

#include "core/clock.h"
#include "core/instance.h"
#include "core/ring.h"
#include "core/session.h"
#include "core/symbols.h"

#define DEFAULT_BUFFER_KB SZ_8K

DEFINE_MUTEX(pbt_topology_lock);	/* which sessions and sources exist */
DEFINE_MUTEX(pbt_config_lock);		/* every setting of every session */

static LIST_HEAD(sessions);
static unsigned long used_slots;
static unsigned int nr_with_buffers;
static enum cpuhp_state hotplug_state;

int pbt_refuse(struct pbt_session *session, int error, const char *format, ...)
{
	va_list args;

	lockdep_assert_held(&pbt_config_lock);
	va_start(args, format);
	vsnprintf(session->error, sizeof(session->error), format, args);
	va_end(args);
	return error;
}

/* Unasked, a session takes no more than a 32nd of the machine. */
static unsigned long default_buffer_kb(void)
{
	unsigned long share = (totalram_pages() << (PAGE_SHIFT - 10)) / 32 / num_online_cpus();

	return rounddown_pow_of_two(clamp_val(share, PBT_BUFFER_KB_MIN, DEFAULT_BUFFER_KB));
}

int pbt_session_init(struct pbt_session *session)
{
	lockdep_assert_held(&pbt_config_lock);
	session->slot = ffz(used_slots);
	if (session->slot >= PBTRACE_SESSIONS_MAX)
		return -EUSERS;
	session->cpus = alloc_percpu(struct pbt_session_cpu);
	if (!session->cpus)
		return -ENOMEM;
	__set_bit(session->slot, &used_slots);

	mutex_init(&session->lock);
	mutex_init(&session->definitions.lock);
	INIT_LIST_HEAD(&session->instances);
	init_waitqueue_head(&session->wait);
	pbt_trigger_init(&session->trigger);
	atomic_set(&session->last_sequence, PBTRACE_KERNEL_SEQUENCE);
	session->buffer_kb = default_buffer_kb();

	cpus_read_lock();
	list_add_tail(&session->node, &sessions);
	cpus_read_unlock();
	return 0;
}

/* All or none: mmap() and poll() take no lock, so a ring that they can find must stay. */
static int equip_cpus(struct pbt_session *session, const struct cpumask *cpus)
{
	struct pbt_ring *made = NULL, *ring;
	unsigned int cpu;
	int err = 0;

	for_each_cpu(cpu, cpus) {
		ring = pbt_ring_create(session, cpu);
		if (!ring) {
			err = -ENOMEM;
			break;
		}
		ring->next = made;
		made = ring;
	}
	while ((ring = made)) {
		made = ring->next;
		if (err)
			pbt_ring_destroy(ring);
		else	/* equip_cpu:A, built before it is found. Pairs with session_ring:A. */
			smp_store_release(&per_cpu_ptr(session->cpus, ring->cpu)->ring, ring);
	}
	return err;
}

static void free_buffers(struct pbt_session *session)
{
	unsigned int cpu;

	lockdep_assert_held(&session->lock);
	if (!session->nr_chunks)
		return;

	cpus_read_lock();
	session->nr_chunks = 0;
	cpus_read_unlock();
	for_each_possible_cpu(cpu) {
		struct pbt_session_cpu *state = per_cpu_ptr(session->cpus, cpu);

		if (state->ring) {
			session->past_overwritten += state->ring->overwritten;
			pbt_ring_destroy(state->ring);
			state->ring = NULL;
		}
	}
	pbt_log_clear(&session->definitions);
	pbt_trigger_rearm(&session->trigger);
	if (!--nr_with_buffers) {
		pbt_clock_stop();
		pbt_symbols_stop();
	}
}

static int allocate_buffers(struct pbt_session *session)
{
	size_t bytes = session->buffer_kb * SZ_1K;
	int err;

	if (!nr_with_buffers) {
		err = pbt_symbols_start();
		if (err)
			return err;
		pbt_clock_start();
	}
	nr_with_buffers++;

	cpus_read_lock();
	session->chunk_size = clamp_val(rounddown_pow_of_two(bytes / 32), SZ_16K, SZ_64K);
	session->nr_chunks = DIV_ROUND_UP(bytes, session->chunk_size);
	err = equip_cpus(session, cpu_online_mask);
	cpus_read_unlock();
	if (err)
		free_buffers(session);
	return err;
}

static unsigned long available_kb(void)
{
	return si_mem_available() << (PAGE_SHIFT - 10);
}

static bool affordable(unsigned long kb)
{
	return kb <= available_kb() / 2;
}

static int check_affordable(struct pbt_session *session, unsigned long buffer_kb)
{
	if (affordable(buffer_kb * num_online_cpus()))
		return 0;
	return pbt_refuse(session, -ENOMEM,
			  "%lu KiB on each of %u CPUs is over half of the %lu KiB of memory available; choose a smaller buffer",
			  buffer_kb, num_online_cpus(), available_kb());
}

int pbt_session_allocate(struct pbt_session *session)
{
	int err;

	lockdep_assert_held(&pbt_config_lock);
	if (session->nr_chunks)
		return 0;
	mutex_lock(&session->lock);
	err = check_affordable(session, session->buffer_kb) ?: allocate_buffers(session);
	mutex_unlock(&session->lock);
	return err;
}

/* Whether it has a reader, or holds something for one. */
bool pbt_session_trace_is_open(struct pbt_session *session)
{
	unsigned int cpu;

	lockdep_assert_held(&pbt_config_lock);
	for_each_possible_cpu(cpu) {
		struct pbt_ring *ring = pbt_session_ring(session, cpu);

		if (ring && pbt_ring_unread(ring))
			return true;
	}
	return session->nr_readers;
}

/* Gives the memory back once nothing is enabled and all has been read. */
void pbt_session_trim(struct pbt_session *session)
{
	lockdep_assert_held(&pbt_config_lock);
	mutex_lock(&session->lock);
	if (list_empty(&session->instances) && !pbt_session_trace_is_open(session))
		free_buffers(session);
	mutex_unlock(&session->lock);
}

int pbt_session_resize(struct pbt_session *session, unsigned long buffer_kb)
{
	int err;

	lockdep_assert_held(&pbt_config_lock);
	if (!buffer_kb || buffer_kb > PBT_BUFFER_KB_MAX)
		return pbt_refuse(session, -EINVAL, "a CPU's buffer holds from %u KiB to %u GiB",
				  PBT_BUFFER_KB_MIN, PBT_BUFFER_KB_MAX / SZ_1M);
	buffer_kb = max_t(unsigned long, buffer_kb, PBT_BUFFER_KB_MIN);
	if (buffer_kb == session->buffer_kb)
		return 0;
	err = check_affordable(session, buffer_kb);
	if (err)
		return err;
	if (session->nr_chunks)
		return pbt_refuse(session, -EBUSY,
				  "the buffers are in use; turn every event off and drain the session first");
	session->buffer_kb = buffer_kb;
	return 0;
}

static void update_overwrite(struct pbt_session *session)
{
	bool was_overwriting = session->overwrite;

	lockdep_assert_held(&session->lock);
	WRITE_ONCE(session->overwrite, session->ring_mode && !session->consumer);
	/* Writers act on @overwrite with interrupts masked, and this interrupts them. */
	if (was_overwriting && !session->overwrite && session->enabled)
		pbt_instances_publish(session, PBT_FLUSH_ALL);
}

void pbt_session_set_mode(struct pbt_session *session, bool ring_mode)
{
	mutex_lock(&session->lock);
	session->ring_mode = ring_mode;
	update_overwrite(session);
	mutex_unlock(&session->lock);
}

void pbt_session_enable(struct pbt_session *session, bool enabled)
{
	lockdep_assert_held(&pbt_config_lock);
	mutex_lock(&session->lock);
	if (enabled)
		pbt_instances_start(session);
	else
		pbt_instances_stop(session);
	/* Last, so that a reader which sees it stopped finds everything published. */
	WRITE_ONCE(session->enabled, enabled);
	mutex_unlock(&session->lock);
	wake_up_all(&session->wait);
}

/* Ends a session that has no instances left. Its readers may still finish. */
void pbt_session_delete(struct pbt_session *session)
{
	lockdep_assert_held(&pbt_config_lock);
	session->deleted = true;
	__clear_bit(session->slot, &used_slots);
	cpus_read_lock();
	list_del(&session->node);
	cpus_read_unlock();
}

void pbt_session_destroy(struct pbt_session *session)
{
	lockdep_assert_held(&pbt_config_lock);
	mutex_lock(&session->lock);
	free_buffers(session);
	mutex_unlock(&session->lock);
	irq_work_sync(&session->trigger.wakeup);
	free_percpu(session->cpus);
}

void pbt_session_add_reader(struct pbt_session *session)
{
	lockdep_assert_held(&pbt_config_lock);
	session->nr_readers++;
}

void pbt_session_remove_reader(struct pbt_session *session)
{
	lockdep_assert_held(&pbt_config_lock);
	session->nr_readers--;
	pbt_session_trim(session);
}

int pbt_session_consume(struct pbt_session *session)
{
	int err = -EBUSY;

	mutex_lock(&session->lock);
	if (!session->consumer) {
		WRITE_ONCE(session->consumer, current->tgid);
		update_overwrite(session);
		err = 0;
	}
	mutex_unlock(&session->lock);
	return err;
}

void pbt_session_end_consuming(struct pbt_session *session)
{
	mutex_lock(&session->lock);
	WRITE_ONCE(session->consumer, 0);
	update_overwrite(session);
	mutex_unlock(&session->lock);
}

void pbt_session_flush(struct pbt_session *session)
{
	mutex_lock(&session->lock);
	pbt_instances_ask_flush(session);
	pbt_instances_publish(session, PBT_FLUSH_PENDING);
	mutex_unlock(&session->lock);
}

void pbt_session_nudge(struct pbt_session *session)
{
	mutex_lock(&session->lock);
	pbt_instances_publish(session, PBT_FLUSH_HOUSEKEEPING);
	mutex_unlock(&session->lock);
}

struct pbt_totals pbt_session_totals(struct pbt_session *session)
{
	struct pbt_instance *instance;
	struct pbt_totals totals = {};
	unsigned int cpu;

	mutex_lock(&session->lock);
	totals.events = session->past_events;
	totals.overwritten = session->past_overwritten;
	list_for_each_entry(instance, &session->instances, node)
		totals.events += pbt_instance_events(instance);
	for_each_possible_cpu(cpu) {
		struct pbt_ring *ring = pbt_session_ring(session, cpu);

		totals.lost += READ_ONCE(per_cpu_ptr(session->cpus, cpu)->lost);
		totals.overwritten += ring ? READ_ONCE(ring->overwritten) : 0;
		totals.nr_rings += !!ring;
	}
	mutex_unlock(&session->lock);
	return totals;
}

/* Runs before the CPU does. Without memory it comes up all the same, and counts its losses. */
static int cpu_coming(unsigned int cpu)
{
	struct pbt_instance *instance;
	struct pbt_session *session;

	list_for_each_entry(session, &sessions, node) {
		if (session->nr_chunks && !pbt_session_ring(session, cpu) &&
		    affordable(session->buffer_kb))
			equip_cpus(session, cpumask_of(cpu));
		list_for_each_entry(instance, &session->instances, node)
			pbt_instance_equip_cpu(instance, cpu);
	}
	return 0;
}

/* Publishes the CPU's last chunks, and makes up for what pbt_wake_later() left out. */
static int cpu_gone(unsigned int cpu)
{
	struct pbt_instance *instance;
	struct pbt_session *session;

	list_for_each_entry(session, &sessions, node) {
		list_for_each_entry(instance, &session->instances, node)
			pbt_instance_cpu_gone(instance, cpu);
		wake_up_all(&session->wait);
	}
	return 0;
}

int pbt_sessions_init(void)
{
	hotplug_state = cpuhp_setup_state_nocalls(CPUHP_BP_PREPARE_DYN, "pbtrace:prepare",
						  cpu_coming, cpu_gone);
	return min_t(int, hotplug_state, 0);
}

void pbt_sessions_exit(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
}
