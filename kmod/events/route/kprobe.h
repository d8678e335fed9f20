/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBT_KPROBE_H
#define PBT_KPROBE_H

#include <linux/types.h>

/* Where tracefs files the probes that modules make. */
#define PBT_KPROBE_GROUP "kprobes"

bool pbt_is_kprobe_group(const char *group);
bool pbt_is_own_kprobe(const char *group, const char *name);
char *pbt_kprobe_create(const char *group, const char *function);
void pbt_kprobe_delete(char *name);

#endif
