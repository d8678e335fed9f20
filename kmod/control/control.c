// SPDX-License-Identifier: GPL-2.0
/* Makes and ends sessions, and keeps their sources and their folders in step. */
#include <linux/ctype.h>
#include <linux/security.h>
#include <linux/slab.h>

#include "control/control.h"
#include "control/sysfs.h"
#include "core/registry.h"
#include "select/triggers.h"

LIST_HEAD(pbt_controls);

/* Takes pbt_config_lock, even if it fails. */
int pbt_change_begin(struct pbt_control *control)
{
	struct pbt_session *session = &control->session;

	mutex_lock(&pbt_config_lock);
	session->error[0] = '\0';
	if (session->deleted)
		return pbt_refuse(session, -ENODEV, "the session has been deleted");
	if (!capable(CAP_SYS_ADMIN))
		return pbt_refuse(session, -EPERM, "tracing needs CAP_SYS_ADMIN");
	if (security_locked_down(LOCKDOWN_TRACEFS))
		return pbt_refuse(session, -EPERM,
				  "kernel lockdown (confidentiality) forbids tracing");
	return 0;
}

/* Leaves the reason for @err in the session and in any @reason, and drops the lock. */
int pbt_change_end(struct pbt_control *control, int err, char *reason)
{
	int followed = pbt_sources_follow(&control->selection, &control->followed);

	err = err ?: followed;
	if (err && !control->session.error[0])
		pbt_refuse(&control->session, err, "%s (%pe)",
			   err == -ENOMEM ? "out of memory" : "failed", ERR_PTR(err));
	if (err && reason)
		strscpy(reason, control->session.error, PBTRACE_MESSAGE_MAX);
	pbt_selection_commit(&control->selection);
	mutex_unlock(&pbt_config_lock);
	return err;
}

void pbt_control_remove_reader(struct pbt_control *control)
{
	mutex_lock(&pbt_config_lock);
	pbt_session_remove_reader(&control->session);
	pbt_selection_commit(&control->selection);
	mutex_unlock(&pbt_config_lock);
}

void pbt_control_update_recorder(struct pbt_control *control)
{
	pid_t recorder = control->owner ?: READ_ONCE(control->session.consumer);

	WRITE_ONCE(control->selection.scope.unrecorded_tgid,
		   READ_ONCE(control->own_syscalls) ? 0 : recorder);
}

static struct pbt_control *find_control(const char *name)
{
	struct pbt_control *control;

	lockdep_assert_held(&pbt_topology_lock);
	list_for_each_entry(control, &pbt_controls, node)
		if (!strcmp(control->name, name))
			return control;
	return NULL;
}

struct pbt_control *pbt_control_get(const char *name)
{
	struct pbt_control *control;

	mutex_lock(&pbt_topology_lock);
	control = find_control(name);
	if (control)
		kref_get(&control->ref);
	mutex_unlock(&pbt_topology_lock);
	return control ?: ERR_PTR(-ENOENT);
}

static void control_release(struct kref *ref)
{
	struct pbt_control *control = container_of(ref, struct pbt_control, ref);

	mutex_lock(&pbt_config_lock);
	pbt_session_destroy(&control->session);
	mutex_unlock(&pbt_config_lock);
	free_percpu(control->selection.unchosen);
	kvfree(control);
}

void pbt_control_put(struct pbt_control *control)
{
	kref_put(&control->ref, control_release);
}

static void control_delete(struct pbt_control *control)
{
	lockdep_assert_held(&pbt_topology_lock);
	if (control->session.deleted)
		return;
	list_del(&control->node);
	/* This waits for writers of its files, who take pbt_config_lock. */
	pbt_sysfs_remove_session(control);

	mutex_lock(&pbt_config_lock);
	pbt_session_enable(&control->session, false);
	pbt_triggers_clear(&control->selection);
	pbt_selection_destroy(&control->selection);
	pbt_session_delete(&control->session);
	mutex_unlock(&pbt_config_lock);
	pbt_control_put(control);
}

void pbt_control_delete(struct pbt_control *control)
{
	mutex_lock(&pbt_topology_lock);
	control_delete(control);
	mutex_unlock(&pbt_topology_lock);
}

/* A private session if there is no @name. The caller gets a reference. */
static struct pbt_control *control_create(const char *name)
{
	struct pbt_control *control = kvzalloc(sizeof(*control), GFP_KERNEL);
	int err;

	if (!control)
		return ERR_PTR(-ENOMEM);
	mutex_lock(&pbt_config_lock);
	err = pbt_selection_init(&control->selection, &control->session) ?:
	      pbt_session_init(&control->session);
	mutex_unlock(&pbt_config_lock);
	if (err) {
		free_percpu(control->selection.unchosen);
		kvfree(control);
		return ERR_PTR(err);
	}

	if (name) {
		strscpy(control->name, name, sizeof(control->name));
		control->session.enabled = true;
	} else {
		/* No name that a user can give has a dot. */
		snprintf(control->name, sizeof(control->name), "record.%u", control->session.slot);
		control->owner = current->tgid;
		pbt_control_update_recorder(control);
	}
	kref_init(&control->ref);
	INIT_LIST_HEAD(&control->dirs);
	list_add_tail(&control->node, &pbt_controls);
	err = pbt_sysfs_add_session(control);
	if (err) {
		control_delete(control);
		return ERR_PTR(err);
	}
	kref_get(&control->ref);
	return control;
}

static bool name_valid(const char *name)
{
	const char *end = name;

	while (isascii(*end) && (isalnum(*end) || *end == '_' || *end == '-'))
		end++;
	return !*end && end > name && end - name < PBTRACE_NAME_MAX;
}

struct pbt_control *pbt_control_create(const char *name)
{
	struct pbt_control *control;

	if (!name_valid(name))
		return ERR_PTR(-EINVAL);
	mutex_lock(&pbt_topology_lock);
	control = find_control(name) ? ERR_PTR(-EEXIST) : control_create(name);
	mutex_unlock(&pbt_topology_lock);
	return control;
}

struct pbt_control *pbt_control_create_private(void)
{
	struct pbt_control *control;

	mutex_lock(&pbt_topology_lock);
	control = control_create(NULL);
	mutex_unlock(&pbt_topology_lock);
	return control;
}

static int source_added(struct pbtrace_source *source)
{
	struct pbt_control *control;
	int err = pbt_sysfs_name_taken(source->name) ? -EEXIST : 0;

	list_for_each_entry(control, &pbt_controls, node)
		err = err ?: pbt_sysfs_add_source(control, source);
	return err;
}

static void source_removed(struct pbtrace_source *source)
{
	struct pbt_control *control;

	list_for_each_entry(control, &pbt_controls, node) {
		pbt_sysfs_remove_source(control, source);
		mutex_lock(&pbt_config_lock);
		pbt_selection_disable_sources(&control->selection, source);
		pbt_selection_commit(&control->selection);
		mutex_unlock(&pbt_config_lock);
	}
}

int pbt_controls_init(void)
{
	static const struct pbt_registry_watcher watcher = { source_added, source_removed };
	struct pbt_control *control;
	int err = pbt_sysfs_init();

	if (err)
		return err;
	pbt_registry_watch(&watcher);
	control = pbt_control_create(PBT_DEFAULT_SESSION);
	if (IS_ERR(control)) {
		pbt_controls_exit();
		return PTR_ERR(control);
	}
	pbt_control_put(control);
	return 0;
}

void pbt_controls_exit(void)
{
	struct pbt_control *control, *next;

	pbt_sysfs_close();
	mutex_lock(&pbt_topology_lock);
	list_for_each_entry_safe(control, next, &pbt_controls, node)
		control_delete(control);
	mutex_unlock(&pbt_topology_lock);
	pbt_sysfs_exit();
}
