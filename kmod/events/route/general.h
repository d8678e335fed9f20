/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBT_GENERAL_H
#define PBT_GENERAL_H

struct pbt_event *pbt_general_create(const char *group, const char *name);
struct pt_regs *pbt_kprobe_regs(const struct pbt_event *event);
int pbt_general_init(void);
void pbt_general_exit(void);

#endif
