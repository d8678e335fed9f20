/* SPDX-License-Identifier: GPL-2.0 */
/* Who gets an event. */
#ifndef PBT_ROUTE_H
#define PBT_ROUTE_H

#include <linux/sched.h>

#include "events/filter/scope.h"
#include "events/route/find.h"

struct pbt_sub;

struct pbt_tally {
	u64 kept, lost;
};

typedef void (*pbt_observe_t)(const struct pbt_sub *sub, const void *record);

/* One session's interest in one event. */
struct pbt_sub {
	struct pbt_event *event;
	struct pbt_instance *instance;
	const struct pbt_scope *scope;
	struct pbt_tally __percpu *unchosen;	/* counts what only @always records */
	struct pbt_filter __rcu *filter;
	pbt_observe_t observe;		/* called in place of recording */
	void *data;			/* the observer's */
	bool chosen;			/* recorded and counted where the filters pass */
	bool always;			/* recorded, uncounted, elsewhere too */
	struct list_head in_event;	/* empty while it gets nothing */

	struct pbt_selection *selection;	/* its owner, which routes never look into */
	struct list_head in_selection;
};

struct pbt_branch {
	const struct pbt_sub *sub;
	struct pbtrace_writer *__percpu *writers;	/* of its instance, two loads sooner */
};

/*
 * What a probe sees of an event's subscribers; it is replaced, never changed.
 * Plain ones take every event, so a compiled probe serves them inline. Fussy
 * ones filter or observe, and get a record in memory.
 */
struct pbt_route {
	struct pbtrace_writer *__percpu *writers;	/* of to[0], if that is plain */
	const pid_t *recorder;				/* likewise */
	const unsigned long *only_pids;	/* the one plain subscriber's one filter, or NULL */
	u32 payload_tag;		/* of a described event, as its three bytes */
	u16 nr_plain, nr_subs;
	struct pbt_event *event;
	struct rcu_head rcu;
	struct pbt_branch to[];		/* plain first */
};

/* On while any route has a plain subscriber, and more to it than that. */
DECLARE_STATIC_KEY_FALSE(pbt_routes_vary);

/* Probes. All with preemption disabled. */
void pbt_route_deliver(const struct pbt_route *route, void *record, unsigned int from,
		       unsigned int to);
void pbt_route_deliver_all(struct pbt_event *event, void *record);
void pbt_route_share(const struct pbt_route *route, struct pbtrace_writer *first,
		     const u8 *payload);
void pbt_route_lose(const struct pbt_route *route, unsigned int from, unsigned int to);
bool pbt_sub_wants(const struct pbt_sub *sub, const void *record);

static __always_inline bool pbt_route_shared(const struct pbt_route *route)
{
	return static_branch_unlikely(&pbt_routes_vary) && route->nr_plain > 1;
}

static __always_inline bool pbt_route_rejects(const struct pbt_route *route)
{
	return route->only_pids && !test_bit((u32)current->pid, route->only_pids);
}

void pbt_routes_init(void);

/* Under pbt_config_lock. */
void pbt_route_init(struct pbt_event *event);
int pbt_subscribe(struct pbt_sub *sub);
void pbt_unsubscribe(struct pbt_sub *sub);
void pbt_route_update(struct pbt_event *event);
void pbt_routes_settle(void);

#endif
