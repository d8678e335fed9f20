// SPDX-License-Identifier: GPL-2.0
/* A session's settings and counters. Documentation/ABI has an entry for each. */
#include <linux/cgroup.h>

#include "control/event_list.h"
#include "control/settings.h"
#include "select/narrow.h"
#include "select/triggers.h"

#define show_text(to, ...) scnprintf(to, PBTRACE_VALUE_MAX, __VA_ARGS__)

int pbt_parse_switch(struct pbt_control *control, const char *text, bool *on)
{
	static const char *const words[] = { "0", "1", "off", "on", "n", "y", "no", "yes" };

	for (unsigned int i = 0; i < ARRAY_SIZE(words); i++) {
		*on = i % 2;
		if (!strcasecmp(text, words[i]))
			return 0;
	}
	return pbt_refuse(&control->session, -EINVAL, "expected 0 or 1, not '%.32s'", text);
}

static int enable_show(struct pbt_control *control, char *to)
{
	return show_text(to, "%d\n", control->session.enabled);
}

static int enable_store(struct pbt_control *control, char *text)
{
	bool on;
	int err = pbt_parse_switch(control, text, &on);

	if (!err)
		pbt_session_enable(&control->session, on);
	return err;
}

static int mode_show(struct pbt_control *control, char *to)
{
	return show_text(to, "%s\n", control->session.ring_mode ? "ring" : "stream");
}

static int mode_store(struct pbt_control *control, char *text)
{
	if (strcasecmp(text, "ring") && strcasecmp(text, "stream"))
		return pbt_refuse(&control->session, -EINVAL,
				  "expected stream or ring, not '%.32s'", text);
	pbt_session_set_mode(&control->session, !strcasecmp(text, "ring"));
	return 0;
}

static int buffer_kb_show(struct pbt_control *control, char *to)
{
	return show_text(to, "%lu\n", control->session.buffer_kb);
}

static int buffer_kb_store(struct pbt_control *control, char *text)
{
	unsigned long kb;

	if (kstrtoul(text, 10, &kb))
		return pbt_refuse(&control->session, -EINVAL,
				  "expected a number of KiB without a unit, not '%.32s'", text);
	return pbt_session_resize(&control->session, kb);
}

static int pids_show(struct pbt_control *control, char *to)
{
	const struct pbt_scope *scope = &control->selection.scope;
	int length = 0;

	for (unsigned int i = 0; i < scope->nr_listed; i++)
		length += scnprintf(to + length, PBTRACE_VALUE_MAX - length, "%d\n",
				    scope->listed[i]);
	return length;
}

static int pids_store(struct pbt_control *control, char *text)
{
	return pbt_scope_set_pids(&control->selection, text);
}

static int follow_show(struct pbt_control *control, char *to)
{
	return show_text(to, "%d\n", control->selection.scope.follow);
}

static int follow_store(struct pbt_control *control, char *text)
{
	bool on;
	int err = pbt_parse_switch(control, text, &on);

	if (!err)
		WRITE_ONCE(control->selection.scope.follow, on);
	return err;
}

static int cgroup_show(struct pbt_control *control, char *to)
{
#ifdef CONFIG_CGROUPS
	struct cgroup *cgroup = pbt_config_dereference(control->selection.scope.cgroup);

	if (cgroup && cgroup_path(cgroup, to, PBTRACE_VALUE_MAX - 1) >= 0)
		return strlcat(to, "\n", PBTRACE_VALUE_MAX);
#endif
	return 0;
}

static int cgroup_store(struct pbt_control *control, char *text)
{
	return pbt_scope_set_cgroup(&control->selection, text);
}

static int cpus_show(struct pbt_control *control, char *to)
{
	const struct pbt_scope *scope = &control->selection.scope;

	return scope->some_cpus ? show_text(to, "%*pbl\n", cpumask_pr_args(&scope->cpus)) : 0;
}

static int cpus_store(struct pbt_control *control, char *text)
{
	return pbt_scope_set_cpus(&control->selection, text);
}

static int own_syscalls_show(struct pbt_control *control, char *to)
{
	return show_text(to, "%d\n", control->own_syscalls);
}

static int own_syscalls_store(struct pbt_control *control, char *text)
{
	bool on;
	int err = pbt_parse_switch(control, text, &on);

	if (!err)
		WRITE_ONCE(control->own_syscalls, on);
	pbt_control_update_recorder(control);
	return err;
}

static int triggers_show(struct pbt_control *control, char *to)
{
	return pbt_triggers_show(&control->selection, to, PBTRACE_VALUE_MAX);
}

static int triggers_store(struct pbt_control *control, char *text)
{
	if (!*text) {
		pbt_triggers_clear(&control->selection);
		return 0;
	}
	if (!control->session.ring_mode)
		return pbt_refuse(&control->session, -EINVAL, "triggers need the mode to be ring");
	return pbt_triggers_add(&control->selection, text);
}

static int fire_store(struct pbt_control *control, char *text)
{
	if (!control->session.ring_mode)
		return pbt_refuse(&control->session, -EINVAL, "triggers need the mode to be ring");
	pbt_trigger_fire(&control->session, 0, "%s", text);
	return 0;
}

static int owner_show(struct pbt_control *control, char *to)
{
	return show_text(to, "%d\n", control->owner ?: READ_ONCE(control->session.consumer));
}

static int error_show(struct pbt_control *control, char *to)
{
	return control->session.error[0] ? show_text(to, "%s\n", control->session.error) : 0;
}

static int events_show(struct pbt_control *control, char *to)
{
	return show_text(to, "%llu\n", pbt_session_totals(&control->session).events);
}

static int lost_show(struct pbt_control *control, char *to)
{
	return show_text(to, "%llu\n", pbt_session_totals(&control->session).lost);
}

static int overwritten_show(struct pbt_control *control, char *to)
{
	return show_text(to, "%llu\n", pbt_session_totals(&control->session).overwritten);
}

static struct pbt_tally unchosen_total(struct pbt_control *control)
{
	struct pbt_tally total = {};
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		total.kept += READ_ONCE(per_cpu_ptr(control->selection.unchosen, cpu)->kept);
		total.lost += READ_ONCE(per_cpu_ptr(control->selection.unchosen, cpu)->lost);
	}
	return total;
}

static int thread_events_show(struct pbt_control *control, char *to)
{
	return show_text(to, "%llu\n", unchosen_total(control).kept);
}

static int thread_events_lost_show(struct pbt_control *control, char *to)
{
	return show_text(to, "%llu\n", unchosen_total(control).lost);
}

#define SETTING(file, mode, show, store) \
	(&((struct pbt_setting){ { file, mode }, show, store }).attr)
#define READ_WRITE(name)	SETTING(#name, 0600, name##_show, name##_store)
#define READ_ONLY(name)		SETTING(#name, 0400, name##_show, NULL)

static struct attribute *settings[] = {
	READ_WRITE(enable),
	READ_WRITE(mode),
	READ_WRITE(buffer_kb),
	SETTING("set_event", 0600, pbt_event_list_show, pbt_event_list_store),
	SETTING("set_filter", 0600, pbt_filter_list_show, pbt_filter_list_store),
	READ_WRITE(pids),
	READ_WRITE(follow),
	READ_WRITE(cgroup),
	READ_WRITE(cpus),
	READ_WRITE(own_syscalls),
	READ_WRITE(triggers),
	SETTING("fire", 0200, NULL, fire_store),
	READ_ONLY(owner),
	READ_ONLY(error),
	NULL
};

static struct attribute *counters[] = {
	READ_ONLY(events),
	READ_ONLY(lost),
	READ_ONLY(overwritten),
	READ_ONLY(thread_events),
	READ_ONLY(thread_events_lost),
	NULL
};

const struct attribute_group *pbt_setting_groups[] = {
	&(struct attribute_group){ .attrs = settings },
	&(struct attribute_group){ .name = "stats", .attrs = counters },
	NULL
};

const struct pbt_setting *pbt_setting_find(const char *name)
{
	for (struct attribute **attr = settings; *attr; attr++)
		if (!strcmp((*attr)->name, name))
			return container_of(*attr, struct pbt_setting, attr);
	return NULL;
}

int pbt_setting_show(const struct pbt_setting *setting, struct pbt_control *control, char *to)
{
	int length;

	if (!setting->show)
		return -EACCES;
	mutex_lock(&pbt_config_lock);
	length = control->session.deleted ? -ENODEV : setting->show(control, to);
	mutex_unlock(&pbt_config_lock);
	return length;
}

int pbt_setting_store(const struct pbt_setting *setting, struct pbt_control *control, char *text,
		      char *error)
{
	int err;

	if (!setting->store)
		return -EACCES;
	err = pbt_change_begin(control) ?: setting->store(control, strim(text));
	return pbt_change_end(control, err, error);
}
