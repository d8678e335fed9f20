/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBT_INSTANCE_H
#define PBT_INSTANCE_H

#include <linux/rcupdate.h>
#include <linux/wait.h>
#include <pbtrace/source.h>

struct pbt_instance {
	struct pbtrace_instance public;
	struct pbt_session *session;
	/* Each CPU's outermost writer, or pbt_no_writer. */
	struct pbtrace_writer *__percpu *writers;
	bool running;
	struct list_head node;

	wait_queue_head_t completed;
	unsigned int ticket;	/* of the last postponement */
	atomic_t awaited;	/* that ticket until it is completed, then 0 */
};

static inline struct pbt_instance *pbt_instance(struct pbtrace_instance *public)
{
	return container_of(public, struct pbt_instance, public);
}

/* With preemption disabled. */
static inline struct pbt_instance *pbt_instance_in(struct pbtrace_source *source, unsigned int slot)
{
	struct pbtrace_instance *instance = rcu_dereference_sched(source->instances[slot]);

	return instance ? pbt_instance(instance) : NULL;
}

/* Which CPUs a flush interrupts. */
enum pbt_flush {
	PBT_FLUSH_HOUSEKEEPING,	/* those with something to publish, unless isolated */
	PBT_FLUSH_PENDING,	/* those with something to publish */
	PBT_FLUSH_ALL,		/* all, which waits out every writer that is at work */
};

/* Under pbt_config_lock. */
struct pbt_instance *pbt_instance_create(struct pbt_session *session,
					 struct pbtrace_source *source, const char *config,
					 void *context);
void pbt_instance_destroy(struct pbt_instance *instance);
struct pbt_instance *pbt_instance_find(struct pbt_session *session, struct pbtrace_source *source);

/* Under session->lock. */
void pbt_instances_start(struct pbt_session *session);
void pbt_instances_stop(struct pbt_session *session);
void pbt_instances_ask_flush(struct pbt_session *session);
void pbt_instances_publish(struct pbt_session *session, enum pbt_flush which);
u64 pbt_instance_events(struct pbt_instance *instance);

/* Under the CPU hotplug lock. */
int pbt_instance_equip_cpu(struct pbt_instance *instance, unsigned int cpu);
void pbt_instance_cpu_gone(struct pbt_instance *instance, unsigned int cpu);

#endif
