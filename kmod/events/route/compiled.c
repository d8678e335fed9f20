// SPDX-License-Identifier: GPL-2.0
/* The compiled route: our own probe on the tracepoint. See probe.h. */
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/stacktrace.h>

#include "events/route/compiled.h"
#include "events/route/slab.h"

LIST_HEAD(pbt_compiled_events);

static bool use_compiled = true;
module_param_named(compiled, use_compiled, bool, 0444);
MODULE_PARM_DESC(compiled, "Use compiled probes; otherwise every event takes the general route");

struct compiled_event {
	struct pbt_event event;
	const struct pbt_compiled *compiled;
	struct pbt_field fields[];
};

static struct pbt_compiled *find_compiled(const char *name)
{
	struct pbt_compiled *compiled;

	list_for_each_entry(compiled, &pbt_compiled_events, node)
		if (compiled->name[0] == name[0] && !strcmp(compiled->name, name))
			return compiled;
	return NULL;
}

static void __init match_tracepoint(struct tracepoint *tracepoint, void *unused)
{
	struct pbt_compiled *compiled = find_compiled(tracepoint->name);

	if (compiled)
		compiled->tracepoint = tracepoint;
}

void __init pbt_compiled_add(struct pbt_compiled *compiled)
{
	list_add_tail(&compiled->node, &pbt_compiled_events);
}

void __init pbt_compiled_init(void)
{
	struct pbt_compiled *compiled, *next;

#define PBT_GROUP(header) pbt_group_##header();
	PBT_GROUPS
	for_each_kernel_tracepoint(match_tracepoint, NULL);
	list_for_each_entry_safe(compiled, next, &pbt_compiled_events, node)
		if (!compiled->tracepoint || !use_compiled)
			list_del(&compiled->node);
}

struct search {
	const char *name;
	struct tracepoint *found;
};

static void keep_if_named(struct tracepoint *tracepoint, void *data)
{
	struct search *search = data;

	if (!strcmp(tracepoint->name, search->name))
		search->found = tracepoint;
}

/* One of the kernel's own, not a module's; or NULL. */
struct tracepoint *pbt_find_tracepoint(const char *name)
{
	struct search search = { name };

	for_each_kernel_tracepoint(keep_if_named, &search);
	return search.found;
}

/* An event's _RET_IP_ means whoever called the probe, whichever of our functions fills it in. */
unsigned long pbt_probe_caller(unsigned long return_address)
{
	unsigned long frames[8];
	unsigned int count;

	if (!within_module(return_address, THIS_MODULE))
		return return_address;
	count = stack_trace_save(frames, ARRAY_SIZE(frames), 0);
	for (unsigned int i = 0; i < count; i++)
		if (!within_module(frames[i], THIS_MODULE))
			return frames[i];
	return 0;
}

static const struct pbt_compiled *compiled_of(struct pbt_event *event)
{
	return container_of(event, struct compiled_event, event)->compiled;
}

static int compiled_attach(struct pbt_event *event)
{
	return tracepoint_probe_register(compiled_of(event)->tracepoint, compiled_of(event)->probe,
					 event);
}

static void compiled_detach(struct pbt_event *event)
{
	tracepoint_probe_unregister(compiled_of(event)->tracepoint, compiled_of(event)->probe,
				    event);
}

static void compiled_free(struct pbt_event *event)
{
	kfree(container_of(event, struct compiled_event, event));
}

static const struct pbt_event_ops compiled_ops = {
	compiled_attach, compiled_detach, compiled_free
};

/* NULL if the event has to take the general route. */
struct pbt_event *pbt_compiled_create(const char *group, const char *name)
{
	const struct pbt_compiled *compiled = find_compiled(name);
	unsigned int count = 0, offset = sizeof(struct trace_entry);
	struct compiled_event *self;
	int err;

	if (!compiled || strcmp(compiled->group, group) ||
	    (compiled->needs_slab && pbt_slab_learn()))
		return NULL;
	while (compiled->fields[count].type)
		count++;
	self = kzalloc(struct_size(self, fields, count), GFP_KERNEL);
	if (!self)
		return ERR_PTR(-ENOMEM);
	for (unsigned int i = 0; i < count; i++)
		self->fields[i] = pbt_next_field(&compiled->fields[i], &offset);
	self->compiled = compiled;
	self->event.format = (struct pbt_format){
		compiled->group, compiled->name, count, self->fields
	};
	err = pbt_event_init(&self->event, &compiled_ops);
	if (err)
		kfree(self);
	return err ? ERR_PTR(err) : &self->event;
}
