/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBT_INTERN_H
#define PBT_INTERN_H

#include <linux/hash.h>
#include <pbtrace/source.h>

#define PBT_INTERN_SLOTS 256

struct pbt_interned {
	u64 key;
	u32 table;	/* 0 in an empty slot */
	u32 iid;
};

static __always_inline struct pbt_interned *pbt_intern_slot(struct pbtrace_writer *w, u64 key)
{
	return &w->interned[hash_64(key, 32) & w->intern_mask];
}

/* The id, if the key is in the first slot that it could be in; otherwise 0. */
static __always_inline u32 pbt_intern_peek(struct pbtrace_writer *w, u32 table, u64 key)
{
	const struct pbt_interned *slot = pbt_intern_slot(w, key);

	return slot->key == key && slot->table == table ? slot->iid : 0;
}

u32 pbt_intern_lookup(struct pbtrace_writer *w, u32 table, u64 key, bool *first_use);
void pbt_intern_reset(struct pbtrace_writer *w);
void pbt_intern_init(void);

#endif
