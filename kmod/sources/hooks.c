// SPDX-License-Identifier: GPL-2.0
#include <linux/tracepoint.h>

#include "events/route/compiled.h"
#include "events/route/route.h"
#include "sources/hooks.h"

/* After the probes that record the event itself, so that what a hook writes is later. */
#define HOOK_PRIORITY (TRACEPOINT_DEFAULT_PRIO - 2)

static void detach(struct pbt_hook *hook, const struct pbt_hook *end, void *context)
{
	for (; hook != end && hook->name; hook++)
		tracepoint_probe_unregister(hook->tracepoint, hook->probe, context);
	pbt_routes_settle();
}

int pbt_hooks_attach(struct pbtrace_instance *instance, struct pbt_hook *hooks)
{
	for (struct pbt_hook *hook = hooks; hook->name; hook++) {
		int err = -ENOENT;

		hook->tracepoint = pbt_find_tracepoint(hook->name);
		if (hook->tracepoint)
			err = tracepoint_probe_register_prio(hook->tracepoint, hook->probe,
							     instance->context, HOOK_PRIORITY);
		if (err) {
			detach(hooks, hook, instance->context);
			return pbtrace_refuse(instance, err, "cannot attach to %s (%pe)",
					      hook->name, ERR_PTR(err));
		}
	}
	return 0;
}

/* Returns once no probe is running. */
void pbt_hooks_detach(struct pbtrace_instance *instance, struct pbt_hook *hooks)
{
	detach(hooks, NULL, instance->context);
}
