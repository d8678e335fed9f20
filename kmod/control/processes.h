/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBT_PROCESSES_H
#define PBT_PROCESSES_H

struct pbtrace_read;

int pbt_processes_read(struct pbtrace_read *read);

#endif
