/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBT_EVENT_LIST_H
#define PBT_EVENT_LIST_H

#include "control/control.h"

/* Within a change of settings. */
int pbt_choose_matching(struct pbt_control *control, const char *group, const char *name, bool on);
int pbt_event_list_store(struct pbt_control *control, char *text);
int pbt_filter_list_store(struct pbt_control *control, char *text);

/* Under pbt_config_lock. */
int pbt_event_list_show(struct pbt_control *control, char *to);
int pbt_filter_list_show(struct pbt_control *control, char *to);

#endif
