/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBT_DEVICE_H
#define PBT_DEVICE_H

int pbt_device_init(void);
void pbt_device_exit(void);

#endif
