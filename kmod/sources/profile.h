/* SPDX-License-Identifier: GPL-2.0 */
/* A profile: the stacks that one source writes in one session, and the names of their frames. */
#ifndef PBT_PROFILE_H
#define PBT_PROFILE_H

#include <linux/hash.h>
#include <pbtrace/source.h>

#include "core/set.h"

struct file;
struct inode;

/*
 * A frame is one word, which is the same in every process:
 *   a kernel address
 *   PBT_FILE_FRAME(), a place in a program or library
 *   a label, which is only a name
 */
#define PBT_OFFSET_BITS			40
#define PBT_FILE_FRAME(file, offset) \
	(((file) + 1UL) << PBT_OFFSET_BITS | ((offset) & (BIT(PBT_OFFSET_BITS) - 1)))

enum {
	PBT_FRAME_UNKNOWN = 1,
	PBT_FRAME_ANONYMOUS,
	PBT_FRAME_VDSO,
	PBT_FRAME_NO_ROOM,
	PBT_FIXED_LABELS,
};

/* A label is its own id, and any other frame's is its slot from here on. All fit 21 bits. */
#define PBT_FIRST_FRAME_ID BIT(20)

struct pbt_profile {
	struct pbt_selection *selection;
	bool names_symbols;	/* a kernel frame's low half is also a kernel symbol's id */
	u64 seed;		/* secret, so that no program can aim for a hash */

	/* private: */
	u32 sequence;
	struct pbt_set frames, files;
	struct pbt_new_file *new_files;	/* by slot */
	struct pbt_function *functions;	/* some that have been named, by address */
	unsigned int last_label;
	struct list_head node;
};

/* A fifth of the instructions of pbtrace_hash(), for what is hashed in every sample. */
static inline u64 pbt_hash_more(u64 hash, u64 word)
{
	hash = (hash ^ word) * GOLDEN_RATIO_64;
	return hash ^ hash >> 32;
}

/* In a source's setup and destroy. A profile with a sampling rate has user frames. */
int pbt_profile_init(struct pbt_profile *profile, struct pbtrace_instance *instance,
		     unsigned int hz);
void pbt_profile_destroy(struct pbt_profile *profile);
long pbt_profile_label(struct pbt_profile *profile, const char *text);

/* With preemption disabled. The last two not in an NMI or under a scheduler lock. */
u32 __pbt_profile_frame_id(struct pbt_profile *profile, unsigned long frame);
int pbt_profile_add_file(struct pbt_profile *profile, struct file *file, pid_t pid);
int pbt_profile_find_file(struct pbt_profile *profile, const struct inode *inode);

static __always_inline u32 pbt_profile_frame_id(struct pbt_profile *profile, unsigned long frame)
{
	unsigned int slot = hash_long(frame, profile->frames.bits);

	if (likely(READ_ONCE(profile->frames.keys[slot]) == frame))
		return PBT_FIRST_FRAME_ID + slot;
	return __pbt_profile_frame_id(profile, frame);
}

int pbt_profiles_define(void);
int pbt_profiles_init(void);
void pbt_profiles_exit(void);

#endif
