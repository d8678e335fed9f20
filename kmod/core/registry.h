/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBT_REGISTRY_H
#define PBT_REGISTRY_H

#include <pbtrace/source.h>

/* Changed under both pbt_topology_lock and pbt_config_lock. */
extern struct list_head pbt_sources;

/* How the layer that shows sources to users follows them. Under pbt_topology_lock. */
struct pbt_registry_watcher {
	int (*added)(struct pbtrace_source *source);
	void (*removed)(struct pbtrace_source *source);
};

void pbt_registry_watch(const struct pbt_registry_watcher *watcher);
struct pbtrace_source *pbt_source_find(const char *name);
void pbt_source_init(struct pbtrace_source *source);

#endif
