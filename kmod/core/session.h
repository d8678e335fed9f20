/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBT_SESSION_H
#define PBT_SESSION_H

#include <linux/percpu.h>
#include <linux/wait.h>
#include <pbtrace/source.h>

#include "core/log.h"
#include "core/trigger.h"

/*
 * Locks, outermost first:
 *   pbt_topology_lock	which sessions and sources exist
 *   pbt_config_lock	every setting of every session
 *   session->lock	one session against its readers, who take nothing above it
 *   cpus_read_lock()	held as well to change what the hotplug callbacks walk
 */
extern struct mutex pbt_topology_lock, pbt_config_lock;

#define pbt_config_dereference(pointer) \
	rcu_dereference_protected(pointer, lockdep_is_held(&pbt_config_lock))

#define PBT_BUFFER_KB_MIN	256
#define PBT_BUFFER_KB_MAX	(4 * SZ_1M)

struct pbt_session_cpu {
	struct pbt_ring *ring;
	u64 lost;
	u64 lost_reported;		/* how much of @lost the trace tells of */
	u64 gap_begin_ns, gap_end_ns;	/* when the rest was lost */
};

struct pbt_session {
	/* Read by writers, once a chunk. */
	struct pbt_session_cpu __percpu *cpus;
	bool enabled;
	bool overwrite;
	bool lossy;			/* some CPU has dropped an event */
	pid_t consumer;			/* the process that drains it, or 0 */
	bool one_file;			/* its reader promised to put all chunks in one file */
	struct pbt_trigger trigger;

	struct mutex lock;		/* see above */
	struct list_head node, instances;
	unsigned int slot;
	bool ring_mode;
	bool deleted;
	unsigned int nr_readers;	/* while there are any, rings stay */
	unsigned long buffer_kb;
	u32 chunk_size, nr_chunks;	/* 0 while it has no buffers */
	atomic_t last_sequence;
	u64 past_events, past_overwritten;	/* of writers and rings that are gone */
	struct pbt_log definitions;
	wait_queue_head_t wait;
	char error[PBTRACE_MESSAGE_MAX];
};

struct pbt_totals {
	u64 events, lost, overwritten;
	unsigned int nr_rings;
};

/* NULL while the CPU has none. */
static inline struct pbt_ring *pbt_session_ring(struct pbt_session *session, unsigned int cpu)
{
	/* session_ring:A, pairs with equip_cpu:A. */
	return smp_load_acquire(&per_cpu_ptr(session->cpus, cpu)->ring);
}

/* Says why a change of settings failed, and returns @error. */
__printf(3, 4) int pbt_refuse(struct pbt_session *session, int error, const char *format, ...);

/* Under pbt_config_lock. */
int pbt_session_init(struct pbt_session *session);
void pbt_session_delete(struct pbt_session *session);
void pbt_session_destroy(struct pbt_session *session);
void pbt_session_enable(struct pbt_session *session, bool enabled);
void pbt_session_set_mode(struct pbt_session *session, bool ring_mode);
int pbt_session_resize(struct pbt_session *session, unsigned long buffer_kb);
int pbt_session_allocate(struct pbt_session *session);
bool pbt_session_trace_is_open(struct pbt_session *session);
void pbt_session_trim(struct pbt_session *session);
void pbt_session_add_reader(struct pbt_session *session);
void pbt_session_remove_reader(struct pbt_session *session);

/* Under no lock. */
int pbt_session_consume(struct pbt_session *session);
void pbt_session_end_consuming(struct pbt_session *session);
void pbt_session_flush(struct pbt_session *session);
void pbt_session_nudge(struct pbt_session *session);
struct pbt_totals pbt_session_totals(struct pbt_session *session);

int pbt_sessions_init(void);
void pbt_sessions_exit(void);

#endif
