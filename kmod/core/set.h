/* SPDX-License-Identifier: GPL-2.0 */
/* Keys that probes add without a lock, and that a task later takes in order of arrival. */
#ifndef PBT_SET_H
#define PBT_SET_H

#include <linux/atomic.h>

struct pbt_set {
	unsigned long *keys;	/* 0 in an empty slot; a key starts at its hash_long() */
	u32 *arrivals;		/* slots plus 1, and 0 until stored */
	unsigned int bits;
	atomic_t nr_arrivals;
	unsigned int nr_taken;
};

int pbt_set_init(struct pbt_set *set, unsigned int bits);
void pbt_set_destroy(struct pbt_set *set);

/* Any context, with preemption disabled. */
int pbt_set_find(struct pbt_set *set, unsigned long key, bool *claimed);
void pbt_set_announce(struct pbt_set *set, unsigned int slot);
int pbt_set_add(struct pbt_set *set, unsigned long key);

/* One task at a time. */
int pbt_set_take(struct pbt_set *set, int (*take)(unsigned int slot, void *data), void *data);

#endif
