/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBT_SETTINGS_H
#define PBT_SETTINGS_H

#include <linux/sysfs.h>

#include "control/control.h"

/* One of a session's files, which the ioctls reach by the same name. */
struct pbt_setting {
	struct attribute attr;
	/* Into PBTRACE_VALUE_MAX bytes, under pbt_config_lock. Returns the length. */
	int (*show)(struct pbt_control *control, char *to);
	/* Gets the text without the white space around it, within a change of settings. */
	int (*store)(struct pbt_control *control, char *text);
};

extern const struct attribute_group *pbt_setting_groups[];

const struct pbt_setting *pbt_setting_find(const char *name);
int pbt_setting_show(const struct pbt_setting *setting, struct pbt_control *control, char *to);
int pbt_setting_store(const struct pbt_setting *setting, struct pbt_control *control, char *text,
		      char *error);
int pbt_parse_switch(struct pbt_control *control, const char *text, bool *on);

#endif
