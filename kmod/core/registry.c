// SPDX-License-Identifier: GPL-2.0
/* The sources that users can enable. */
#include <linux/export.h>
#include <linux/slab.h>

#include "core/registry.h"
#include "core/session.h"

#define INTERN_SLOTS_MAX	SZ_16K
#define STATE_MAX		SZ_256K

LIST_HEAD(pbt_sources);
static const struct pbt_registry_watcher *watcher;

void pbt_registry_watch(const struct pbt_registry_watcher *new_watcher)
{
	watcher = new_watcher;
}

struct pbtrace_source *pbt_source_find(const char *name)
{
	struct pbtrace_source *source;

	list_for_each_entry(source, &pbt_sources, node)
		if (!strcasecmp(source->name, name))
			return source;
	return NULL;
}

/* Makes a source usable without offering it to users. */
void pbt_source_init(struct pbtrace_source *source)
{
	mutex_init(&source->lock);
}

static bool source_valid(const struct pbtrace_source *source)
{
	size_t length = source->name ? strlen(source->name) : 0;

	return length && length < PBTRACE_NAME_MAX &&
	       strspn(source->name, "abcdefghijklmnopqrstuvwxyz0123456789_") == length &&
	       source->state_size <= STATE_MAX && source->intern_slots <= INTERN_SLOTS_MAX &&
	       !(source->intern_slots & (source->intern_slots - 1));
}

static void set_listed(struct pbtrace_source *source, bool listed)
{
	mutex_lock(&pbt_config_lock);
	if (listed) {
		list_add_tail(&source->node, &pbt_sources);
	} else {
		list_del(&source->node);
		kfree(source->current_description);
		source->current_description = NULL;
	}
	mutex_unlock(&pbt_config_lock);
}

/**
 * pbtrace_register() - offer a source to every session
 * @source: from DEFINE_PBTRACE_SOURCE()
 *
 * Context: May sleep.
 * Return: 0; -EINVAL for a bad member; -EEXIST if a source or a compiled event
 * group has the name; -ENOMEM.
 */
int pbtrace_register(struct pbtrace_source *source)
{
	int err = -EEXIST;

	if (!source_valid(source))
		return -EINVAL;
	mutex_lock(&pbt_topology_lock);
	if (!pbt_source_find(source->name)) {
		pbt_source_init(source);
		set_listed(source, true);
		err = watcher->added(source);
		if (err) {
			set_listed(source, false);
			watcher->removed(source);
		}
	}
	mutex_unlock(&pbt_topology_lock);
	return err;
}
EXPORT_SYMBOL_GPL(pbtrace_register);

/**
 * pbtrace_unregister() - stop and destroy a source's instances, and withdraw it
 * @source: a registered source
 *
 * What it wrote stays in the rings. No callback runs once this returns.
 *
 * Context: May sleep.
 */
void pbtrace_unregister(struct pbtrace_source *source)
{
	mutex_lock(&pbt_topology_lock);
	set_listed(source, false);
	watcher->removed(source);
	mutex_unlock(&pbt_topology_lock);
}
EXPORT_SYMBOL_GPL(pbtrace_unregister);

/**
 * pbtrace_set_description() - change what users are told of a source
 * @source: a registered source
 * @description: one line, which is copied
 *
 * Context: May sleep. Not in a callback.
 * Return: 0 or -ENOMEM.
 */
int pbtrace_set_description(struct pbtrace_source *source, const char *description)
{
	char *copy = kstrndup(description, PBTRACE_MESSAGE_MAX - 1, GFP_KERNEL);

	if (!copy)
		return -ENOMEM;
	mutex_lock(&pbt_config_lock);
	swap(source->current_description, copy);
	mutex_unlock(&pbt_config_lock);
	kfree(copy);
	return 0;
}
EXPORT_SYMBOL_GPL(pbtrace_set_description);
