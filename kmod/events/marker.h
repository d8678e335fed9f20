/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBT_MARKER_H
#define PBT_MARKER_H

int pbt_marker_init(void);
void pbt_marker_exit(void);

#endif
