/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBT_CONTROL_H
#define PBT_CONTROL_H

#include <linux/kref.h>

#include "core/session.h"
#include "select/selection.h"
#include "sources/sources.h"

#define PBT_DEFAULT_SESSION "default"

/* A session as users know it: by a name, and with their choice of events. */
struct pbt_control {
	struct pbt_session session;
	struct pbt_selection selection;
	struct kref ref;		/* its name, and each attached file */
	struct list_head node;
	struct list_head dirs;		/* its folders in sysfs, innermost first */
	struct kobject *events_dir;
	char name[PBTRACE_NAME_MAX];
	pid_t owner;			/* the recorder that it dies with, or 0 */
	bool own_syscalls;
	struct pbt_followed followed;
};

/* Under pbt_topology_lock. */
extern struct list_head pbt_controls;

struct pbt_control *pbt_control_create(const char *name);
struct pbt_control *pbt_control_create_private(void);
struct pbt_control *pbt_control_get(const char *name);
void pbt_control_put(struct pbt_control *control);
void pbt_control_delete(struct pbt_control *control);

/* Around every change of settings. */
int pbt_change_begin(struct pbt_control *control);
int pbt_change_end(struct pbt_control *control, int err, char *reason);
void pbt_control_remove_reader(struct pbt_control *control);
void pbt_control_update_recorder(struct pbt_control *control);

int pbt_controls_init(void);
void pbt_controls_exit(void);

#endif
