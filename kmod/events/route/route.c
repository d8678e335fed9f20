// SPDX-License-Identifier: GPL-2.0
/* Builds routes as subscribers come, go and change. */
#include <linux/slab.h>
#include <linux/tracepoint.h>

#include "core/session.h"
#include "core/writer.h"
#include "events/route/route.h"

DEFINE_STATIC_KEY_FALSE(pbt_routes_vary);
static unsigned int nr_varied;

static DEFINE_PER_CPU(struct pbtrace_writer *, no_writers);
static const pid_t no_recorder;
static const struct pbt_route no_route = { .writers = &no_writers, .recorder = &no_recorder };

/* The module loader does not relocate per-CPU data. */
void __init pbt_routes_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(no_writers, cpu) = &pbt_no_writer;
}

void pbt_route_init(struct pbt_event *event)
{
	INIT_LIST_HEAD(&event->subs);
	RCU_INIT_POINTER(event->route, &no_route);
}

static bool route_varies(const struct pbt_route *route)
{
	return route->nr_plain && (route->nr_subs > 1 || route->only_pids);
}

/* @alone allows a filter by pid, which the probe then applies for itself. */
static bool is_plain(const struct pbt_sub *sub, bool alone)
{
	const struct pbt_scope *scope = sub->scope;

	if (sub->observe || sub->always || rcu_access_pointer(sub->filter) || scope->some_cpus)
		return false;
	if (sub->event->is_switch || sub->event->is_mark)
		return true;
	return !rcu_access_pointer(scope->cgroup) &&
	       (!rcu_access_pointer(scope->pids) || (alone && !sub->event->subject));
}

static void add_branch(struct pbt_route *route, const struct pbt_sub *sub)
{
	route->to[route->nr_subs++] = (struct pbt_branch){ sub, sub->instance->writers };
}

static struct pbt_route *route_create(struct pbt_event *event)
{
	bool alone = list_is_singular(&event->subs);
	unsigned int count = 0;
	struct pbt_route *route;
	struct pbt_sub *sub;

	list_for_each_entry(sub, &event->subs, in_event)
		count++;
	/* It is small, and leaving must not fail. */
	route = kmalloc(struct_size(route, to, count), GFP_KERNEL | __GFP_NOFAIL);
	*route = no_route;
	route->event = event;
	memcpy(&route->payload_tag, event->layout->tag, sizeof(route->payload_tag));

	list_for_each_entry(sub, &event->subs, in_event)
		if (is_plain(sub, alone))
			add_branch(route, sub);
	route->nr_plain = route->nr_subs;
	list_for_each_entry(sub, &event->subs, in_event)
		if (!is_plain(sub, alone))
			add_branch(route, sub);

	if (route->nr_plain) {
		const struct pbt_scope *first = route->to[0].sub->scope;

		route->writers = route->to[0].writers;
		route->recorder = &first->unrecorded_tgid;
		if (!event->is_switch)
			route->only_pids = pbt_config_dereference(first->pids);
	}
	return route;
}

/* After any change to a subscriber or its session's scope. */
void pbt_route_update(struct pbt_event *event)
{
	const struct pbt_route *old = pbt_config_dereference(event->route);
	const struct pbt_route *route = list_empty(&event->subs) ? &no_route : route_create(event);

	/* A probe loads the route before it passes the branch. */
	if (route_varies(route) && !nr_varied++)
		static_branch_enable(&pbt_routes_vary);
	rcu_assign_pointer(event->route, route);
	nr_varied -= route_varies(old);
	if (old != &no_route)
		kfree_rcu((struct pbt_route *)old, rcu);
}

int pbt_subscribe(struct pbt_sub *sub)
{
	struct pbt_event *event = sub->event;

	if (!event->attached) {
		int err = event->ops->attach(event);

		if (err)
			return err;
		event->attached = true;
	}
	list_add_tail(&sub->in_event, &event->subs);
	pbt_route_update(event);
	return 0;
}

/* Probes may use @sub until pbt_routes_settle(). */
void pbt_unsubscribe(struct pbt_sub *sub)
{
	struct pbt_event *event = sub->event;

	if (list_empty(&sub->in_event))
		return;
	list_del_init(&sub->in_event);
	pbt_route_update(event);
	if (list_empty(&event->subs)) {
		event->ops->detach(event);
		event->attached = false;
	}
}

/* Waits until no probe holds an old route, and none runs that has been detached. */
void pbt_routes_settle(void)
{
	unsigned long grace_period = get_state_synchronize_rcu();

	lockdep_assert_held(&pbt_config_lock);
	tracepoint_synchronize_unregister();
	/* Marks and kprobes are no tracepoints, and newer kernels wait above for SRCU alone. */
	cond_synchronize_rcu(grace_period);
	if (!nr_varied)
		static_branch_disable(&pbt_routes_vary);
}
