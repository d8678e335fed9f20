/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBT_LOSS_H
#define PBT_LOSS_H

#include <linux/types.h>

struct pbt_session;

void pbt_note_lossy(struct pbt_session *session);
void pbt_count_lost(struct pbt_session *session);
bool pbt_loss_unreported(struct pbt_session *session, unsigned int cpu);
u8 *pbt_report_loss(struct pbt_session *session, unsigned int cpu, u32 sequence, u8 *p, u64 *told);

#endif
