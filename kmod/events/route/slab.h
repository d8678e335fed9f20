/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The slab events read struct kmem_cache, which is private. Their code is
 * compiled against this view of it instead, filled from the offsets in the
 * running kernel's BTF. A member that is missing here fails to compile, and a
 * kernel without BTF fails pbt_slab_learn(); both leave the general route.
 */
#ifndef PBT_SLAB_H
#define PBT_SLAB_H

#include <linux/types.h>

struct pbt_slab {
	const char *name;
	slab_flags_t flags;
	unsigned int size, object_size;
};

struct pbt_slab_offsets {
	unsigned long name, flags, size, object_size;
};

extern struct pbt_slab_offsets pbt_slab_offsets;

#define PBT_SLAB_MEMBER(cache, member) \
	.member = *(typeof(&((struct pbt_slab *)0)->member))((cache) + pbt_slab_offsets.member)

static __always_inline struct pbt_slab pbt_slab_view(const void *cache)
{
	return (struct pbt_slab){
		PBT_SLAB_MEMBER(cache, name), PBT_SLAB_MEMBER(cache, flags),
		PBT_SLAB_MEMBER(cache, size), PBT_SLAB_MEMBER(cache, object_size),
	};
}

int pbt_slab_learn(void);

#endif
