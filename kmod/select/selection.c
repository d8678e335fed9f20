// SPDX-License-Identifier: GPL-2.0
/* A session's subscriptions: which events it takes, and under what filters. */
#include <linux/slab.h>

#include "core/instance.h"
#include "events/filter/filter.h"
#include "events/source.h"
#include "select/narrow.h"
#include "select/selection.h"
#include "select/threads.h"

int pbt_selection_init(struct pbt_selection *selection, struct pbt_session *session)
{
	selection->session = session;
	INIT_LIST_HEAD(&selection->subs);
	INIT_LIST_HEAD(&selection->retired);
	INIT_LIST_HEAD(&selection->triggers);
	selection->unchosen = alloc_percpu(struct pbt_tally);
	return selection->unchosen ? 0 : -ENOMEM;
}

/* In a source's setup. */
struct pbt_selection *pbt_selection_of(struct pbtrace_instance *instance)
{
	struct pbt_instance *events = pbt_instance_find(pbt_instance(instance)->session,
							&pbt_events_source);

	return container_of(events->public.context, struct pbt_selection, pause);
}

static bool sub_attached(const struct pbt_sub *sub)
{
	return !list_empty(&sub->in_event);
}

/* The one that records the event, as opposed to those that observe it. */
struct pbt_sub *pbt_selection_find(struct pbt_selection *selection, const char *group,
				   const char *name)
{
	struct pbt_sub *sub;

	lockdep_assert_held(&pbt_config_lock);
	list_for_each_entry(sub, &selection->subs, in_selection)
		if (!sub->observe && pbt_event_is(sub->event, group, name))
			return sub;
	return NULL;
}

static struct pbt_sub *sub_create(struct pbt_selection *selection, const char *group,
				  const char *name)
{
	struct pbt_event *event = pbt_event_get(group, name);
	struct pbt_sub *sub;

	if (PTR_ERR(event) == -ENOENT)
		return ERR_PTR(pbt_refuse(selection->session, -ENOENT,
					  "this kernel has no event %.64s:%.64s", group, name));
	if (PTR_ERR(event) == -EPROTONOSUPPORT)
		return ERR_PTR(pbt_refuse(selection->session, -EPROTONOSUPPORT,
					  "the kernel gives %.64s:%.64s to ftrace alone; record the events that it is made from",
					  group, name));
	if (IS_ERR(event))
		return ERR_PTR(pbt_refuse(selection->session, PTR_ERR(event),
					  "cannot set up %.64s:%.64s (%pe)", group, name, event));
	sub = kzalloc(sizeof(*sub), GFP_KERNEL);
	if (!sub) {
		pbt_event_put(event);
		return ERR_PTR(-ENOMEM);
	}
	sub->event = event;
	sub->selection = selection;
	sub->scope = &selection->scope;
	sub->unchosen = selection->unchosen;
	INIT_LIST_HEAD(&sub->in_event);
	list_add_tail(&sub->in_selection, &selection->subs);
	return sub;
}

static struct pbt_sub *sub_get(struct pbt_selection *selection, const char *group, const char *name)
{
	return pbt_selection_find(selection, group, name) ?: sub_create(selection, group, name);
}

/* Compact wakings take their waker from the last switch, so their chunks end with the switches. */
void pbt_selection_pause_switches(struct pbt_selection *selection)
{
	if (!selection->instance)
		return;
	pbt_routes_settle();
	pbt_pause_note(&selection->pause);
	pbt_session_flush(selection->session);
}

static void sub_detach(struct pbt_sub *sub)
{
	if (sub_attached(sub))
		sub->selection->unsettled = true;
	pbt_unsubscribe(sub);
}

void pbt_selection_retire(struct pbt_sub *sub)
{
	sub_detach(sub);
	list_move_tail(&sub->in_selection, &sub->selection->retired);
}

static int sub_attach(struct pbt_sub *sub)
{
	struct pbt_selection *selection = sub->selection;
	const struct pbt_format *format = &sub->event->format;
	int err = 0;

	if (sub_attached(sub))
		return 0;
	sub->instance = selection->instance;
	if (!sub->observe)
		err = pbt_event_define(sub->event, &sub->instance->public);
	err = err ?: pbt_subscribe(sub);
	if (err)
		pbt_refuse(selection->session, err, "cannot attach to %s:%s (%pe)", format->group,
			   format->name, ERR_PTR(err));
	return err;
}

/* Sets the error's text so that the tool can point at the place. */
static struct pbt_filter *filter_create(struct pbt_sub *sub, const char *text)
{
	struct pbt_filter *filter = kvmalloc(sizeof(*filter), GFP_KERNEL);
	const struct pbt_format *format = &sub->event->format;
	struct pbt_filter_error error;
	int err;

	if (!filter)
		return ERR_PTR(-ENOMEM);
	err = pbt_filter_parse(filter, text, format, &error);
	if (!err)
		return filter;
	kvfree(filter);
	text += error.position - 1;
	return ERR_PTR(pbt_refuse(sub->selection->session, err,
				  "bad filter for %s:%s at position %u (%s%.24s%s): %s",
				  format->group, format->name, error.position,
				  *text ? "'" : "the end", text, *text ? "'" : "", error.cause));
}

/* As in ftrace, "0" and empty text remove the filter. A bad one leaves the old in place. */
static int sub_filter(struct pbt_sub *sub, const char *text)
{
	struct pbt_filter *filter = *text && strcmp(text, "0") ? filter_create(sub, text) : NULL;

	if (IS_ERR(filter))
		return PTR_ERR(filter);
	filter = rcu_replace_pointer(sub->filter, filter, lockdep_is_held(&pbt_config_lock));
	if (sub_attached(sub)) {
		pbt_route_update(sub->event);
		if (sub->event->is_switch && !filter)
			pbt_selection_pause_switches(sub->selection);
	}
	/* It may have been detached only just now. */
	if (filter)
		pbt_routes_settle();
	kvfree(filter);
	return 0;
}

int pbt_selection_filter(struct pbt_selection *selection, const char *group, const char *name,
			 const char *text)
{
	struct pbt_sub *sub = sub_get(selection, group, name);

	return IS_ERR(sub) ? PTR_ERR(sub) : sub_filter(sub, text);
}

/* The observer runs once the selection is active, for events that pass or fail @filter. */
struct pbt_sub *pbt_selection_observe(struct pbt_selection *selection, const char *group,
				      const char *name, const char *filter, pbt_observe_t observe,
				      void *data)
{
	struct pbt_sub *sub = sub_create(selection, group, name);
	int err;

	if (IS_ERR(sub))
		return sub;
	sub->observe = observe;
	sub->data = data;
	err = sub_filter(sub, filter);
	if (!err && selection->active)
		err = sub_attach(sub);
	if (err)
		pbt_selection_retire(sub);
	return err ? ERR_PTR(err) : sub;
}

/* Recorded whatever was chosen. */
static int add_standing_subs(struct pbt_selection *selection)
{
	struct pbt_sub *sub = sub_get(selection, PBT_MARK_GROUP, PBT_MARK_NAME);

	if (IS_ERR(sub))
		return PTR_ERR(sub);
	sub->chosen = true;
	for (const struct pbt_thread_event *each = pbt_thread_events; each->name; each++) {
		sub = each->observe ? sub_create(selection, each->group, each->name) :
				      sub_get(selection, each->group, each->name);
		if (IS_ERR(sub))
			return PTR_ERR(sub);
		sub->observe = each->observe;
		sub->always = true;
	}
	return 0;
}

static void deactivate(struct pbt_selection *selection)
{
	struct pbt_sub *sub, *next;

	list_for_each_entry_safe(sub, next, &selection->subs, in_selection) {
		if (sub->always && sub->observe)
			pbt_selection_retire(sub);
		sub_detach(sub);
		sub->always = false;
		sub->chosen = false;
	}
	selection->active = false;
}

/* It waits for a grace period itself. */
static void destroy_instance(struct pbt_selection *selection)
{
	if (selection->instance)
		pbt_instance_destroy(selection->instance);
	selection->instance = NULL;
}

/*
 * The writers stay as long as the trace can go on: only they can tell of what a
 * full ring lost, and end the CPU lanes at a pause if events come on again.
 */
static void release_instance(struct pbt_selection *selection)
{
	pbt_session_flush(selection->session);
	if (!pbt_session_trace_is_open(selection->session))
		destroy_instance(selection);
}

static int activate(struct pbt_selection *selection)
{
	struct pbt_instance *instance;
	struct pbt_sub *sub;
	int err;

	if (selection->active)
		return 0;
	instance = selection->instance ?:
		   pbt_instance_create(selection->session, &pbt_events_source, "",
				       &selection->pause);
	if (IS_ERR(instance))
		return PTR_ERR(instance);
	selection->instance = instance;
	selection->active = true;

	err = add_standing_subs(selection);
	list_for_each_entry(sub, &selection->subs, in_selection)
		if (!err && (sub->always || sub->chosen || sub->observe))
			err = sub_attach(sub);
	if (err)
		deactivate(selection);
	else
		pbt_scope_refresh(&selection->scope);
	return err;
}

static void unchoose(struct pbt_sub *sub)
{
	if (!pbt_sub_chosen_by_user(sub))
		return;
	WRITE_ONCE(sub->chosen, false);
	if (!sub->always)
		sub_detach(sub);
	if (sub->event->is_switch && READ_ONCE(sub->selection->session->enabled))
		pbt_selection_pause_switches(sub->selection);
}

int pbt_selection_choose(struct pbt_selection *selection, const char *group, const char *name,
			 bool chosen)
{
	struct pbt_sub *sub = sub_get(selection, group, name);
	int err;

	if (IS_ERR(sub))
		return PTR_ERR(sub);
	if (!chosen) {
		unchoose(sub);
		return 0;
	}
	err = activate(selection);
	if (err)
		return err;
	/* Before it is attached, since a probe that finds it must count it. */
	WRITE_ONCE(sub->chosen, true);
	err = sub_attach(sub);
	if (err)
		sub->chosen = false;
	return err;
}

void pbt_selection_choose_none(struct pbt_selection *selection)
{
	struct pbt_sub *sub;

	list_for_each_entry(sub, &selection->subs, in_selection)
		if (!sub->observe)
			unchoose(sub);
}

int pbt_selection_enable_source(struct pbt_selection *selection, struct pbtrace_source *source,
				const char *config)
{
	struct pbt_instance *instance = pbt_instance_find(selection->session, source);

	if (instance && strcmp(instance->public.config, config))
		return pbt_refuse(selection->session, -EBUSY,
				  "%s is on with another configuration; turn it off first",
				  source->name);
	if (instance)
		return 0;
	return activate(selection) ?:
	       PTR_ERR_OR_ZERO(pbt_instance_create(selection->session, source, config, NULL));
}

/* All of them, if @only is NULL. */
void pbt_selection_disable_sources(struct pbt_selection *selection, struct pbtrace_source *only)
{
	struct pbt_instance *instance, *next;

	list_for_each_entry_safe(instance, next, &selection->session->instances, node)
		if (instance != selection->instance && (!only || instance->public.source == only))
			pbt_instance_destroy(instance);
}

/* After a change of scope. Returns once no probe can see the old one. */
void pbt_selection_reroute(struct pbt_selection *selection)
{
	struct pbt_sub *sub;

	if (!selection->instance)
		return;
	list_for_each_entry(sub, &selection->subs, in_selection)
		if (sub_attached(sub))
			pbt_route_update(sub->event);
	pbt_routes_settle();
}

static bool anything_chosen(struct pbt_selection *selection)
{
	struct pbt_sub *sub;

	list_for_each_entry(sub, &selection->subs, in_selection)
		if (pbt_sub_chosen_by_user(sub))
			return true;
	/* The events' instance is the first, and stays to name the threads of any other. */
	return !list_is_last(&selection->instance->node, &selection->session->instances);
}

/* Lets go of whatever is no longer wanted, with one wait for all of it. */
void pbt_selection_commit(struct pbt_selection *selection)
{
	struct pbt_sub *sub, *next;

	if (selection->active && !anything_chosen(selection))
		deactivate(selection);
	list_for_each_entry_safe(sub, next, &selection->subs, in_selection)
		if (!sub_attached(sub) && !sub->observe && !rcu_access_pointer(sub->filter))
			pbt_selection_retire(sub);
	if (selection->unsettled)
		pbt_routes_settle();
	selection->unsettled = false;
	if (selection->instance && !selection->active)
		release_instance(selection);

	list_for_each_entry_safe(sub, next, &selection->retired, in_selection) {
		pbt_event_put(sub->event);
		kvfree(pbt_config_dereference(sub->filter));
		kfree(sub);
	}
	INIT_LIST_HEAD(&selection->retired);
}

/* The session has stopped, and the triggers are gone. */
void pbt_selection_destroy(struct pbt_selection *selection)
{
	struct pbt_sub *sub, *next;

	pbt_selection_disable_sources(selection, NULL);
	list_for_each_entry_safe(sub, next, &selection->subs, in_selection)
		pbt_selection_retire(sub);
	selection->active = false;
	/* First, since the instance's own wait misses probes that can be preempted. */
	pbt_selection_commit(selection);
	destroy_instance(selection);
	pbt_scope_destroy(&selection->scope);
}
