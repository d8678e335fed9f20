/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBT_SYSFS_H
#define PBT_SYSFS_H

#include <linux/kobject.h>

#include "control/control.h"

/* A folder of one session. */
struct pbt_dir {
	struct kobject kobj;
	struct pbt_control *control;
	struct pbtrace_source *source;	/* if it is a source's */
	char *config;			/* for the source's next instance */
	struct list_head node;
};

static inline struct pbt_dir *pbt_dir(struct kobject *kobj)
{
	return container_of(kobj, struct pbt_dir, kobj);
}

char *pbt_sysfs_text(const char *from, size_t size);

/* Under pbt_topology_lock. */
struct pbt_dir *pbt_dir_create(struct pbt_control *control, struct kobject *parent,
			       const char *name, const struct kobj_type *type);
void pbt_dir_remove(struct pbt_dir *dir);
void pbt_dir_release(struct kobject *kobj);
int pbt_sysfs_add_session(struct pbt_control *control);
void pbt_sysfs_remove_session(struct pbt_control *control);
int pbt_sysfs_add_events(struct pbt_control *control, struct kobject *parent);
int pbt_sysfs_add_source(struct pbt_control *control, struct pbtrace_source *source);
void pbt_sysfs_remove_source(struct pbt_control *control, struct pbtrace_source *source);
bool pbt_sysfs_name_taken(const char *name);

int pbt_sysfs_events_init(void);
void pbt_sysfs_events_exit(void);
int pbt_sysfs_init(void);
void pbt_sysfs_close(void);
void pbt_sysfs_exit(void);

#endif
