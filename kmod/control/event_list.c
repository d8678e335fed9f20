// SPDX-License-Identifier: GPL-2.0
/* The text of set_event and set_filter. */
#include <linux/glob.h>
#include <linux/string_helpers.h>

#include "control/event_list.h"
#include "core/instance.h"
#include "core/registry.h"
#include "events/filter/filter.h"
#include "events/format/tracefs.h"
#include "events/route/kprobe.h"

#define PART_MAX 128

struct matching {
	struct pbt_selection *selection;
	char group[PART_MAX], name[PART_MAX];	/* globs, in lower case */
	bool either;				/* one word, which may be a group or an event */
	bool on;
	unsigned int found;
	int err;
};

static bool matches(const char *glob, const char *text)
{
	char lower[PART_MAX];

	strscpy(lower, text, sizeof(lower));
	string_lower(lower, lower);
	return glob_match(glob, lower);
}

/* One that cannot be attached does not keep the others off. */
static int choose_if_matching(const char *group, const char *name, void *data)
{
	struct matching *m = data;
	bool in_group = matches(m->group, group), named = matches(m->name, name);
	int err = 0;

	if ((m->either ? !in_group && !named : !in_group || !named) ||
	    pbt_is_own_kprobe(group, name))
		return 0;
	m->found++;
	if (m->on || pbt_selection_find(m->selection, group, name))
		err = pbt_selection_choose(m->selection, group, name, m->on);
	m->err = err ?: m->err;
	return err == -ENOMEM ? err : 0;
}

/* Globs, in any letter case. Without @group, @name may be a group's too. */
int pbt_choose_matching(struct pbt_control *control, const char *group, const char *name, bool on)
{
	struct matching m = { .selection = &control->selection, .either = !group, .on = on };
	int err;

	strscpy(m.group, group ?: name, sizeof(m.group));
	strscpy(m.name, name, sizeof(m.name));
	string_lower(m.group, m.group);
	string_lower(m.name, m.name);
	err = pbt_tracefs_visit_events(choose_if_matching, &m) ?: m.err;
	if (!err && !m.found)
		return pbt_refuse(&control->session, -ENOENT,
				  "no event matches '%.64s%s%.64s'; 'pbtrace list' shows them all",
				  group ?: "", group ? ":" : "", name);
	if (!err)
		control->session.error[0] = '\0';
	return err;
}

static int choose_word(struct pbt_control *control, char *word)
{
	bool on = *word != '!';
	char *config = word + !on, *name = strsep(&config, "="), *group = strsep(&name, ":/");
	struct pbtrace_source *source = pbt_source_find(group);
	int err;

	if (source && (!name || !*name || !strcmp(name, "*"))) {
		if (on)
			return pbt_selection_enable_source(&control->selection, source,
							   config ?: "");
		pbt_selection_disable_sources(&control->selection, source);
		return 0;
	}
	if (config)
		return pbt_refuse(&control->session, -ENOENT, "no data source '%.64s'", group);
	if (!name)
		return pbt_choose_matching(control, NULL, group, on);
	/* The exact name is by far the quickest to find. */
	err = pbt_selection_choose(&control->selection, group, name, on);
	if (err != -ENOENT || pbt_is_kprobe_group(group))
		return err;
	return pbt_choose_matching(control, *group ? group : "*", *name ? name : "*", on);
}

/* A source's configuration runs to the end of its line. */
static char *next_word(char **text)
{
	*text += strspn(*text, PBT_SEPARATORS);
	return strsep(text, (*text)[strcspn(*text, "=" PBT_SEPARATORS)] == '=' ? "\r\n" :
										 PBT_SEPARATORS);
}

int pbt_event_list_store(struct pbt_control *control, char *text)
{
	int err = 0;

	if (!*text) {
		pbt_selection_disable_sources(&control->selection, NULL);
		pbt_selection_choose_none(&control->selection);
	}
	while (!err && text) {
		char *word = next_word(&text);

		if (*word)
			err = choose_word(control, word);
	}
	return err;
}

/* "GROUP:EVENT FILTER" */
int pbt_filter_list_store(struct pbt_control *control, char *text)
{
	char *name = strsep(&text, " \t"), *group = strsep(&name, ":/");

	if (!name)
		return pbt_refuse(&control->session, -EINVAL,
				  "expected GROUP:EVENT and then its filter, not '%.64s'", group);
	return pbt_selection_filter(&control->selection, group, name,
				    text ? skip_spaces(text) : "");
}

/* A sysfs file is one page, so a long list ends in "...". */
static __printf(3, 4) void add_line(char *to, int *length, const char *format, ...)
{
	const int size = PBTRACE_VALUE_MAX - sizeof("...\n");
	va_list args;
	int added;

	if (*length >= 4 && !strcmp(to + *length - 4, "...\n"))
		return;
	va_start(args, format);
	added = vsnprintf(to + *length, size - *length, format, args);
	va_end(args);
	*length += added < size - *length ? added : sprintf(to + *length, "...\n");
}

int pbt_event_list_show(struct pbt_control *control, char *to)
{
	struct pbt_instance *instance;
	struct pbt_sub *sub;
	int length = 0;

	list_for_each_entry(instance, &control->session.instances, node)
		if (instance != control->selection.instance)
			add_line(to, &length, "%s%s%s\n", instance->public.source->name,
				 *instance->public.config ? "=" : "", instance->public.config);
	list_for_each_entry(sub, &control->selection.subs, in_selection)
		if (pbt_sub_chosen_by_user(sub))
			add_line(to, &length, "%s:%s\n", sub->event->format.group,
				 sub->event->format.name);
	return length;
}

int pbt_filter_list_show(struct pbt_control *control, char *to)
{
	struct pbt_sub *sub;
	int length = 0;

	list_for_each_entry(sub, &control->selection.subs, in_selection)
		if (!sub->observe && rcu_access_pointer(sub->filter))
			add_line(to, &length, "%s:%s %s\n", sub->event->format.group,
				 sub->event->format.name,
				 pbt_config_dereference(sub->filter)->source);
	return length;
}
