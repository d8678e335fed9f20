/* SPDX-License-Identifier: GPL-2.0 */
/* Probes for a source that needs a tracepoint's arguments, which its record leaves out. */
#ifndef PBT_HOOKS_H
#define PBT_HOOKS_H

#include <pbtrace/source.h>

/* A table of these ends with an empty one. */
struct pbt_hook {
	const char *name;
	void *probe;
	struct tracepoint *tracepoint;
};

/* The build fails unless the probe has the prototype in the kernel's event header. */
#define PBT_HOOK(event, function) {							\
	#event, (char *)(function) +							\
		0 * sizeof((check_trace_callback_type_##event(function), 0))		\
}

/* Under pbt_config_lock. Each probe gets the instance's context. */
int pbt_hooks_attach(struct pbtrace_instance *instance, struct pbt_hook *hooks);
void pbt_hooks_detach(struct pbtrace_instance *instance, struct pbt_hook *hooks);

#endif
