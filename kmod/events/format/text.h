/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBT_TEXT_H
#define PBT_TEXT_H

#include "events/format/field.h"

/* How much of the string behind a pointer is recorded. */
#define PBT_POINTED_TEXT_MAX 256

void pbt_text_prepare(struct pbt_field *field);
size_t pbt_text_max(const struct pbt_field *field, const void *record);
u8 *pbt_put_text(u8 *p, const struct pbt_field *field, const void *record);

#endif
