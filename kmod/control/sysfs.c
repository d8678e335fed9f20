// SPDX-License-Identifier: GPL-2.0
/* /sys/kernel/pbtrace, down to each session's own files. */
#include <linux/slab.h>

#include "control/settings.h"
#include "control/sysfs.h"

static struct kobject *root, *sessions;

void pbt_dir_release(struct kobject *kobj)
{
	kfree(pbt_dir(kobj)->config);
	kfree(pbt_dir(kobj));
}

struct pbt_dir *pbt_dir_create(struct pbt_control *control, struct kobject *parent,
			       const char *name, const struct kobj_type *type)
{
	struct pbt_dir *dir = kzalloc(sizeof(*dir), GFP_KERNEL);
	int err;

	if (!dir)
		return ERR_PTR(-ENOMEM);
	dir->control = control;
	err = kobject_init_and_add(&dir->kobj, type, parent, "%s", name);
	if (err) {
		kobject_put(&dir->kobj);
		return ERR_PTR(err);
	}
	list_add(&dir->node, &control->dirs);
	return dir;
}

/* Returns once nobody is reading or writing its files. */
void pbt_dir_remove(struct pbt_dir *dir)
{
	list_del(&dir->node);
	kobject_del(&dir->kobj);
	kobject_put(&dir->kobj);
}

/* A copy of what was written, to be freed. */
char *pbt_sysfs_text(const char *from, size_t size)
{
	/* sysfs cuts a longer write in two, and half a setting is a wrong one. */
	if (size >= PBTRACE_VALUE_MAX)
		return ERR_PTR(-E2BIG);
	return kmemdup_nul(from, size, GFP_KERNEL) ?: ERR_PTR(-ENOMEM);
}

static ssize_t setting_show(struct kobject *kobj, struct attribute *attr, char *to)
{
	return pbt_setting_show(container_of(attr, struct pbt_setting, attr),
				pbt_dir(kobj)->control, to);
}

static ssize_t setting_store(struct kobject *kobj, struct attribute *attr, const char *from,
			     size_t size)
{
	char *text = pbt_sysfs_text(from, size);
	int err;

	if (IS_ERR(text))
		return PTR_ERR(text);
	err = pbt_setting_store(container_of(attr, struct pbt_setting, attr),
				pbt_dir(kobj)->control, text, NULL);
	kfree(text);
	return err ?: size;
}

static const struct kobj_type session_type = {
	.release	= pbt_dir_release,
	.sysfs_ops	= &(const struct sysfs_ops){ setting_show, setting_store },
	.default_groups	= pbt_setting_groups,
};

int pbt_sysfs_add_session(struct pbt_control *control)
{
	struct pbt_dir *dir = pbt_dir_create(control, sessions, control->name, &session_type);

	if (IS_ERR(dir))
		return PTR_ERR(dir);
	/* A recorder has no use for a thousand files, and they would slow its start. */
	return control->owner ? 0 : pbt_sysfs_add_events(control, &dir->kobj);
}

void pbt_sysfs_remove_session(struct pbt_control *control)
{
	struct pbt_dir *dir, *next;

	list_for_each_entry_safe(dir, next, &control->dirs, node)
		pbt_dir_remove(dir);
}

/* Runs @act on the trimmed text. */
static ssize_t store_word(const char *from, size_t size, int (*act)(const char *text))
{
	char text[PBTRACE_MESSAGE_MAX];

	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	if (strscpy(text, from, sizeof(text)) < 0)
		return -ENAMETOOLONG;
	return act(strim(text)) ?: size;
}

static int new_session(const char *name)
{
	struct pbt_control *control = pbt_control_create(name);

	if (PTR_ERR(control) == -EUSERS)
		pr_notice_ratelimited("at most %u sessions can exist at once\n",
				      PBTRACE_SESSIONS_MAX);
	if (IS_ERR(control))
		return PTR_ERR(control);
	pbt_control_put(control);
	return 0;
}

static int delete_session(const char *name)
{
	struct pbt_control *control;

	if (!strcmp(name, PBT_DEFAULT_SESSION))
		return -EPERM;
	control = pbt_control_get(name);
	if (IS_ERR(control))
		return PTR_ERR(control);
	pbt_control_delete(control);
	pbt_control_put(control);
	return 0;
}

static int fire(const char *cause)
{
	struct pbt_control *control;

	mutex_lock(&pbt_topology_lock);
	list_for_each_entry(control, &pbt_controls, node)
		pbt_trigger_fire(&control->session, 0, "%s", cause);
	mutex_unlock(&pbt_topology_lock);
	return 0;
}

#define ROOT_FILE(name)									\
static ssize_t name##_store(struct kobject *kobj, struct kobj_attribute *attr,		\
			    const char *from, size_t size)				\
{											\
	return store_word(from, size, name);						\
}											\
static struct kobj_attribute name##_attr = __ATTR_WO(name)

ROOT_FILE(new_session);
ROOT_FILE(delete_session);
ROOT_FILE(fire);

static const struct attribute_group root_files = {
	.attrs = (struct attribute *[]){
		&new_session_attr.attr, &delete_session_attr.attr, &fire_attr.attr, NULL
	},
};

int pbt_sysfs_init(void)
{
	int err = pbt_sysfs_events_init();

	if (err)
		return err;
	root = kobject_create_and_add("pbtrace", kernel_kobj);
	sessions = root ? kobject_create_and_add("sessions", root) : NULL;
	err = sessions ? sysfs_create_group(root, &root_files) : -ENOMEM;
	if (err)
		pbt_sysfs_exit();
	return err;
}

/* No session can be made after this. */
void pbt_sysfs_close(void)
{
	sysfs_remove_group(root, &root_files);
}

void pbt_sysfs_exit(void)
{
	kobject_put(sessions);
	kobject_put(root);
	pbt_sysfs_events_exit();
}
