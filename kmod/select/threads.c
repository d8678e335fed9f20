// SPDX-License-Identifier: GPL-2.0
/* Births, renames, moves and deaths of threads, without which no other event has a name. */
#include "events/write/bundle.h"
#include "select/selection.h"
#include "select/threads.h"

static u64 value_or(const struct pbt_sub *sub, const void *record, const char *name, u64 absent)
{
	const struct pbt_field *field = pbt_format_field(&sub->event->format, name);

	return field ? pbt_value(field, record) : absent;
}

static void on_birth(const struct pbt_sub *sub, const void *record)
{
	if (rcu_access_pointer(sub->scope->pids))
		pbt_scope_inherit(sub->scope, value_or(sub, record, "pid", -1),
				  value_or(sub, record, "clone_flags", 0) & CLONE_THREAD);
}

static void on_rename(const struct pbt_sub *sub, const void *record)
{
	const struct pbt_field *name = pbt_format_field(&sub->event->format, "newcomm");

	if (name)
		pbt_bundle_rename(sub->instance, value_or(sub, record, "pid", current->pid),
				  pbt_contents(name, record).data);
}

static __maybe_unused void on_move(const struct pbt_sub *sub, const void *record)
{
	/* Those of the first version of cgroups have other roots. */
	if (!value_or(sub, record, "dst_root", 0))
		pbt_bundle_move(sub->instance, value_or(sub, record, "pid", current->pid));
}

const struct pbt_thread_event pbt_thread_events[] = {
	{ "task", "task_newtask" },
	{ "task", "task_newtask", on_birth },
	{ "task", "task_rename" },
	{ "task", "task_rename", on_rename },
#ifdef CONFIG_CGROUPS
	{ "cgroup", "cgroup_attach_task", on_move },
#endif
	{ "sched", "sched_process_free" },
	{}
};
