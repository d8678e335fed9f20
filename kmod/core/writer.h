/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBT_WRITER_H
#define PBT_WRITER_H

#include <linux/preempt.h>
#include <pbtrace/source.h>

#include "core/instance.h"

/* Task, softirq, interrupt and NMI; deeper events are dropped and counted. */
#define PBT_NESTING_MAX 4

/* Stands in for the writer of a CPU that has none. It is always busy. */
extern struct pbtrace_writer pbt_no_writer;

/*
 * A writer is picked by how deep events are nested, not by context, so nearly
 * all use the outermost. Only its own CPU claims one, and whatever interrupts
 * between the test and the store has released it again by then.
 */
static __always_inline bool pbt_writer_claim(struct pbtrace_writer *w)
{
	/* A plain load folds into the comparison; other CPUs only read the flag. */
	if (unlikely(data_race(w->busy)))
		return false;
	WRITE_ONCE(w->busy, true);
	barrier();
	return true;
}

static __always_inline void pbt_writer_release(struct pbtrace_writer *w)
{
	barrier();
	WRITE_ONCE(w->busy, false);
}

static __always_inline bool pbt_writer_fits(const struct pbtrace_writer *w, size_t size)
{
	return likely(w->pos + size <= w->limit);
}

/* The outermost free writer, claimed; or NULL. With preemption disabled. */
static __always_inline struct pbtrace_writer *pbt_writer_get(struct pbt_instance *instance)
{
	struct pbtrace_writer *w = this_cpu_read(*instance->writers);

	while (w && !pbt_writer_claim(w))
		w = w->nested;
	return w;
}

/* Counts an event as kept. */
static __always_inline void pbt_writer_count(struct pbtrace_writer *w)
{
	/* Only the writer's CPU stores, so this is one plain increment. */
	data_race(w->events++);
}

void pbt_writer_lose(struct pbt_instance *instance);
bool pbt_writer_refill(struct pbtrace_writer *w);
bool pbt_writer_extend(struct pbtrace_writer *w);
void pbt_writer_rewind(struct pbtrace_writer *w);
bool pbt_writer_publish(struct pbtrace_writer *w);

bool pbt_writer_stands_alone(const struct pbtrace_writer *w);
bool pbt_writer_pending(const struct pbtrace_writer *w);
bool pbt_writer_flush(struct pbtrace_writer *w);
struct pbtrace_writer *pbt_writers_create(struct pbt_instance *instance, unsigned int cpu);
void pbt_writers_destroy(struct pbtrace_writer *w);

#endif
