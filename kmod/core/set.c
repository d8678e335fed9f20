// SPDX-License-Identifier: GPL-2.0
#include <linux/hash.h>
#include <linux/sched.h>
#include <linux/vmalloc.h>

#include "core/set.h"

#define PROBES_MAX 256

int pbt_set_init(struct pbt_set *set, unsigned int bits)
{
	*set = (struct pbt_set){ .bits = bits };
	set->keys = vzalloc((sizeof(*set->keys) + sizeof(*set->arrivals)) << bits);
	if (!set->keys)
		return -ENOMEM;
	set->arrivals = (u32 *)(set->keys + BIT(bits));
	return 0;
}

void pbt_set_destroy(struct pbt_set *set)
{
	vfree(set->keys);
	*set = (struct pbt_set){};
}

/* A fuller table would be slow to search. */
static bool is_full(const struct pbt_set *set)
{
	return atomic_read(&set->nr_arrivals) >= BIT(set->bits) / 4 * 3;
}

/*
 * The key's slot, or -ENOENT. With @claimed a new key gets a slot if there is
 * room, and the caller who is told so must pbt_set_announce() it.
 */
int pbt_set_find(struct pbt_set *set, unsigned long key, bool *claimed)
{
	unsigned int slot = hash_long(key, set->bits);

	for (int i = 0; i < PROBES_MAX; i++, slot = (slot + 1) & (BIT(set->bits) - 1)) {
		unsigned long found = READ_ONCE(set->keys[slot]);

		if (!found) {
			if (!claimed || is_full(set))
				break;
			found = cmpxchg(&set->keys[slot], 0, key);
			*claimed = !found;
		}
		if (!found || found == key)
			return slot;
	}
	return -ENOENT;
}

void pbt_set_announce(struct pbt_set *set, unsigned int slot)
{
	/* announce:A, what the caller keeps beside the slot. Pairs with set_take:A. */
	smp_store_release(&set->arrivals[atomic_fetch_inc(&set->nr_arrivals)], slot + 1);
}

/* The key's slot, or -ENOENT if the set is full. */
int pbt_set_add(struct pbt_set *set, unsigned long key)
{
	bool claimed = false;
	int slot = pbt_set_find(set, key, &claimed);

	if (claimed)
		pbt_set_announce(set, slot);
	return slot;
}

/* Passes each new slot to @take. One that it fails on comes again the next time. */
int pbt_set_take(struct pbt_set *set, int (*take)(unsigned int slot, void *data), void *data)
{
	while (set->nr_taken < atomic_read(&set->nr_arrivals)) {
		/* set_take:A, pairs with announce:A. */
		u32 arrival = smp_load_acquire(&set->arrivals[set->nr_taken]);

		/* Otherwise its writer is about to store it, and cannot be preempted. */
		if (arrival) {
			int err = take(arrival - 1, data);

			if (err)
				return err;
			set->nr_taken++;
		}
		cond_resched();
	}
	return 0;
}
