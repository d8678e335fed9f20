// SPDX-License-Identifier: GPL-2.0
/* A session's events/ folder: the compiled events by group, and the data sources. */
#include <linux/slab.h>

#include "control/event_list.h"
#include "control/settings.h"
#include "control/sysfs.h"
#include "core/instance.h"
#include "core/registry.h"
#include "events/filter/filter.h"
#include "events/route/compiled.h"

/* Both run under pbt_config_lock, and store within a change of settings. */
struct event_file {
	struct attribute attr;
	int (*show)(struct pbt_dir *dir, const char *event, char *to);
	int (*store)(struct pbt_dir *dir, const char *event, char *text);
	const char *event;
};

/* An event's folder is a named group, which all sessions share, rather than a kobject each. */
struct event_folder {
	struct event_file enable, filter;
	struct attribute *attrs[3];
	struct attribute_group group;
};

/* In the order of pbt_compiled_events. */
static struct event_folder *folders;

static ssize_t file_show(struct kobject *kobj, struct attribute *attr, char *to)
{
	struct event_file *file = container_of(attr, struct event_file, attr);
	int length;

	mutex_lock(&pbt_config_lock);
	length = file->show(pbt_dir(kobj), file->event, to);
	mutex_unlock(&pbt_config_lock);
	return length;
}

static ssize_t file_store(struct kobject *kobj, struct attribute *attr, const char *from,
			  size_t size)
{
	struct event_file *file = container_of(attr, struct event_file, attr);
	char *text = pbt_sysfs_text(from, size);
	struct pbt_dir *dir = pbt_dir(kobj);
	int err;

	if (IS_ERR(text))
		return PTR_ERR(text);
	err = pbt_change_begin(dir->control) ?: file->store(dir, file->event, strim(text));
	kfree(text);
	return pbt_change_end(dir->control, err, NULL) ?: size;
}

static const struct kobj_type dir_type = {
	.release	= pbt_dir_release,
	.sysfs_ops	= &(const struct sysfs_ops){ file_show, file_store },
};

static struct pbt_sub *sub_of(struct pbt_dir *dir, const char *event)
{
	return pbt_selection_find(&dir->control->selection, kobject_name(&dir->kobj), event);
}

static bool is_chosen(struct pbt_dir *dir, const char *event)
{
	struct pbt_sub *sub = sub_of(dir, event);

	return sub && sub->chosen;
}

static int event_enable_show(struct pbt_dir *dir, const char *event, char *to)
{
	return sysfs_emit(to, "%d\n", is_chosen(dir, event));
}

/* A group includes those of its events that have no folder. */
static int enable_store(struct pbt_dir *dir, const char *event, char *text)
{
	const char *group = kobject_name(&dir->kobj);
	bool on;

	return pbt_parse_switch(dir->control, text, &on) ?:
	       event ? pbt_selection_choose(&dir->control->selection, group, event, on) :
		       pbt_choose_matching(dir->control, group, "*", on);
}

static int filter_show(struct pbt_dir *dir, const char *event, char *to)
{
	struct pbt_sub *sub = sub_of(dir, event);
	struct pbt_filter *filter = sub ? pbt_config_dereference(sub->filter) : NULL;

	return sysfs_emit(to, "%s\n", filter ? filter->source : "none");
}

static int filter_store(struct pbt_dir *dir, const char *event, char *text)
{
	return pbt_selection_filter(&dir->control->selection, kobject_name(&dir->kobj), event,
				    text);
}

static int group_enable_show(struct pbt_dir *dir, const char *unused, char *to)
{
	struct pbt_compiled *compiled;
	unsigned int seen = 0;

	list_for_each_entry(compiled, &pbt_compiled_events, node)
		if (!strcmp(compiled->group, kobject_name(&dir->kobj)))
			seen |= BIT(is_chosen(dir, compiled->name));
	return sysfs_emit(to, "%c\n", "?01X"[seen]);
}

static struct event_file group_enable = { { "enable", 0600 }, group_enable_show, enable_store };

static int source_enable_show(struct pbt_dir *dir, const char *unused, char *to)
{
	return sysfs_emit(to, "%d\n", !!pbt_instance_find(&dir->control->session, dir->source));
}

static int source_enable_store(struct pbt_dir *dir, const char *unused, char *text)
{
	bool on;
	int err = pbt_parse_switch(dir->control, text, &on);

	if (!err && !on)
		pbt_selection_disable_sources(&dir->control->selection, dir->source);
	if (err || !on || pbt_instance_find(&dir->control->session, dir->source))
		return err;
	return pbt_selection_enable_source(&dir->control->selection, dir->source,
					   dir->config ?: "");
}

static int config_show(struct pbt_dir *dir, const char *unused, char *to)
{
	struct pbt_instance *instance = pbt_instance_find(&dir->control->session, dir->source);

	return sysfs_emit(to, "%s\n", instance ? instance->public.config : dir->config ?: "");
}

static int config_store(struct pbt_dir *dir, const char *unused, char *text)
{
	char *config;

	if (pbt_instance_find(&dir->control->session, dir->source))
		return pbt_selection_enable_source(&dir->control->selection, dir->source, text);
	config = kstrdup(text, GFP_KERNEL);
	if (!config)
		return -ENOMEM;
	kfree(dir->config);
	dir->config = config;
	return 0;
}

static int description_show(struct pbt_dir *dir, const char *unused, char *to)
{
	return sysfs_emit(to, "%s\n",
			  dir->source->current_description ?: dir->source->description ?: "");
}

static struct event_file source_files[] = {
	{ { "enable", 0600 }, source_enable_show, source_enable_store },
	{ { "config", 0600 }, config_show, config_store },
	{ { "description", 0400 }, description_show },
};

bool pbt_sysfs_name_taken(const char *name)
{
	struct pbt_compiled *compiled;

	list_for_each_entry(compiled, &pbt_compiled_events, node)
		if (!strcmp(compiled->group, name))
			return true;
	return false;
}

int pbt_sysfs_add_source(struct pbt_control *control, struct pbtrace_source *source)
{
	struct pbt_dir *dir;
	int err = 0;

	if (!control->events_dir)
		return 0;
	dir = pbt_dir_create(control, control->events_dir, source->name, &dir_type);
	if (IS_ERR(dir))
		return PTR_ERR(dir);
	dir->source = source;
	for (unsigned int i = 0; i < ARRAY_SIZE(source_files); i++)
		err = err ?: sysfs_create_file(&dir->kobj, &source_files[i].attr);
	return err;
}

void pbt_sysfs_remove_source(struct pbt_control *control, struct pbtrace_source *source)
{
	struct pbt_dir *dir, *next;

	list_for_each_entry_safe(dir, next, &control->dirs, node)
		if (dir->source == source)
			pbt_dir_remove(dir);
}

static int add_compiled(struct pbt_control *control)
{
	struct event_folder *folder = folders;
	struct pbt_compiled *compiled;
	struct pbt_dir *dir = NULL;
	int err = 0;

	list_for_each_entry(compiled, &pbt_compiled_events, node) {
		if (!dir || strcmp(kobject_name(&dir->kobj), compiled->group)) {
			dir = pbt_dir_create(control, control->events_dir, compiled->group,
					     &dir_type);
			err = PTR_ERR_OR_ZERO(dir) ?:
			      sysfs_create_file(&dir->kobj, &group_enable.attr);
		}
		err = err ?: sysfs_create_group(&dir->kobj, &folder++->group);
		if (err)
			break;
	}
	return err;
}

int pbt_sysfs_add_events(struct pbt_control *control, struct kobject *parent)
{
	struct pbt_dir *dir = pbt_dir_create(control, parent, "events", &dir_type);
	struct pbtrace_source *source;
	int err;

	if (IS_ERR(dir))
		return PTR_ERR(dir);
	control->events_dir = &dir->kobj;
	err = add_compiled(control);
	list_for_each_entry(source, &pbt_sources, node)
		err = err ?: pbt_sysfs_add_source(control, source);
	return err;
}

int pbt_sysfs_events_init(void)
{
	struct pbt_compiled *compiled;
	struct event_folder *folder;
	unsigned int count = 0;

	list_for_each_entry(compiled, &pbt_compiled_events, node)
		count++;
	folders = kvcalloc(count, sizeof(*folders), GFP_KERNEL);
	if (!folders)
		return -ENOMEM;
	folder = folders;
	list_for_each_entry(compiled, &pbt_compiled_events, node) {
		*folder = (struct event_folder){
			{ { "enable", 0600 }, event_enable_show, enable_store, compiled->name },
			{ { "filter", 0600 }, filter_show, filter_store, compiled->name },
			{ &folder->enable.attr, &folder->filter.attr },
			{ .name = compiled->name, .attrs = folder->attrs },
		};
		sysfs_attr_init(&folder->enable.attr);
		sysfs_attr_init(&folder->filter.attr);
		folder++;
	}
	return 0;
}

void pbt_sysfs_events_exit(void)
{
	kvfree(folders);
}
