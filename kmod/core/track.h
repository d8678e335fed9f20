/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBT_TRACK_H
#define PBT_TRACK_H

#include <pbtrace/source.h>

void pbt_name_thread(struct pbtrace_writer *w, pid_t tid);

#endif
