/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBT_NARROW_H
#define PBT_NARROW_H

#include "select/selection.h"

/* Empty text lifts the limit. */
int pbt_scope_set_pids(struct pbt_selection *selection, char *text);
int pbt_scope_set_cgroup(struct pbt_selection *selection, const char *path);
int pbt_scope_set_cpus(struct pbt_selection *selection, const char *text);
void pbt_scope_refresh(struct pbt_scope *scope);
void pbt_scope_destroy(struct pbt_scope *scope);

#endif
