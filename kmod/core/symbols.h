/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBT_SYMBOLS_H
#define PBT_SYMBOLS_H

#include <linux/hash.h>

#define PBT_SYMBOL_BITS 16

struct pbtrace_read;

extern unsigned long *pbt_symbols;

/* Has every file name this address. Any context, while a session has buffers. */
void pbt_symbol_note(unsigned long address);

/* False also for one that was noted after a collision. */
static __always_inline bool pbt_symbol_known(unsigned long address)
{
	return READ_ONCE(pbt_symbols[hash_long(address, PBT_SYMBOL_BITS)]) == address;
}

int pbt_symbols_start(void);
void pbt_symbols_stop(void);
int pbt_symbols_read(struct pbtrace_read *read);

#endif
