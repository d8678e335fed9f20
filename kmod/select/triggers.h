/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBT_TRIGGERS_H
#define PBT_TRIGGERS_H

#include <linux/types.h>

struct pbt_selection;

/* Under pbt_config_lock. */
int pbt_triggers_add(struct pbt_selection *selection, char *text);
void pbt_triggers_clear(struct pbt_selection *selection);
int pbt_triggers_show(struct pbt_selection *selection, char *to, size_t size);

#endif
