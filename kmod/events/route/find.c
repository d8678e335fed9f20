// SPDX-License-Identifier: GPL-2.0
/* Finds an event by name, on the cheapest route that has it. */
#include "core/session.h"
#include "events/route/compiled.h"
#include "events/route/general.h"
#include "events/route/route.h"
#include "events/write/sched.h"
#include "events/write/syscall.h"

static LIST_HEAD(events);

static const struct pbt_special *const specials[] = {
	&pbt_switch_special, &pbt_waking_special, &pbt_sys_enter_special, &pbt_sys_exit_special,
};

static bool bind_special(struct pbt_event *event, const struct pbt_special *special)
{
	if (!pbt_event_is(event, special->group, special->name))
		return false;
	for (unsigned int i = 0; i < PBT_KEYS_MAX && special->keys[i]; i++) {
		const struct pbt_field *key = pbt_format_field(&event->format, special->keys[i]);

		if (!key)
			return false;
		event->keys[i] = *key;
	}
	return special->fits(event);
}

/* For a route that has filled in the format. On success the caller is the first user. */
int pbt_event_init(struct pbt_event *event, const struct pbt_event_ops *ops)
{
	const struct pbt_format *format = &event->format;
	int err = pbt_layouts_create(format, &event->layout, &event->extra);

	lockdep_assert_held(&pbt_config_lock);
	if (err)
		return err;
	for (unsigned int i = 0; i < ARRAY_SIZE(specials); i++)
		if (bind_special(event, specials[i]))
			event->special = specials[i];
	event->is_switch = pbt_event_is(event, "sched", "sched_switch");
	event->is_syscall = !strcmp(format->group, "raw_syscalls") ||
			    !strcmp(format->group, "syscalls");
	if (!strcmp(format->group, "sched") && str_has_prefix(format->name, "sched_wak"))
		event->subject = pbt_format_field(format, "pid");
	if (event->is_switch)
		event->described = pbt_layout_described(format);
	if (IS_ERR(event->described)) {
		pbt_layout_free(event->layout);
		pbt_layout_free(event->extra);
		return PTR_ERR(event->described);
	}

	event->ops = ops;
	event->users = 1;
	pbt_route_init(event);
	list_add(&event->node, &events);
	return 0;
}

static struct pbt_event *find_event(const char *group, const char *name)
{
	struct pbt_event *event;

	lockdep_assert_held(&pbt_config_lock);
	list_for_each_entry(event, &events, node)
		if (pbt_event_is(event, group, name))
			return event;
	return NULL;
}

/* -ENOENT if the kernel has no such event. */
struct pbt_event *pbt_event_get(const char *group, const char *name)
{
	struct pbt_event *event = find_event(group, name);

	if (!event)
		return pbt_compiled_create(group, name) ?: pbt_general_create(group, name);
	event->users++;
	return event;
}

/* No probe may be left in the event: see pbt_routes_settle(). */
void pbt_event_put(struct pbt_event *event)
{
	lockdep_assert_held(&pbt_config_lock);
	if (--event->users)
		return;
	list_del(&event->node);
	pbt_layout_free(event->layout);
	pbt_layout_free(event->extra);
	pbt_layout_free(event->described);
	event->ops->free(event);
}

/* Gives a session what it needs before it records the event. */
int pbt_event_define(struct pbt_event *event, struct pbtrace_instance *instance)
{
	if (event->special && event->special->prepare)
		return event->special->prepare(instance);
	return pbt_layout_define(event->layout, instance) ?:
	       pbt_layout_define(event->extra, instance) ?:
	       pbt_layout_define(event->described, instance);
}
