/* SPDX-License-Identifier: GPL-2.0 */
/* raw_syscalls: the arguments that a call takes, its path, and who never to record. */
#ifndef PBT_SYSCALL_H
#define PBT_SYSCALL_H

#include <linux/compat.h>
#include <linux/unistd.h>

#include "events/format/event.h"
#include "events/format/schema.h"
#include "events/write/bundle.h"

#define PBT_SYSCALLS		1024
#define PBT_UNREAD_PATHS	1024
#define PBT_SYSCALL_ARGS	6
#define PBT_SYS_EXIT_MAX	(3 + 2 * (1 + PB_VARINT_MAX))
#define PBT_SYS_ENTER_MAX	(3 + (1 + PBT_SYSCALL_ARGS) * (1 + PB_VARINT_MAX))

/* In pbt_syscalls[]: the number of arguments, and which is a path, counting from 1. */
#define PBT_SYSCALL_ARG_MASK	7
#define PBT_SYSCALL_PATH_SHIFT	3

enum { PBT_KEY_ID, PBT_KEY_VALUES };
#define PBT_SYS_ENTER_KEYS	"id", "args"
#define PBT_SYS_EXIT_KEYS	"id", "ret"

extern u8 pbt_syscalls[PBT_SYSCALLS];
extern unsigned long pbt_unread_paths[PBT_UNREAD_PATHS];
extern const struct pbt_special pbt_sys_enter_special, pbt_sys_exit_special;

/* The sessions, as bits, that could not read this thread's path as its call began. */
static __always_inline unsigned long *pbt_unread_path(void)
{
	return &pbt_unread_paths[(u32)current->pid % PBT_UNREAD_PATHS];
}

/* An x32 call needs no test, since its id already has a high bit of its own. */
static __always_inline bool pbt_in_32bit_call(void)
{
#ifdef CONFIG_X86_64
	return in_ia32_syscall();
#else
	return in_compat_syscall();
#endif
}

/* An arm64 program that a 32-bit one has started returns from that one's call. */
#define PBT_ARM32_EXECVE	11
#define PBT_ARM32_EXECVEAT	387

/* Whether a 64-bit program's return from this call may have to be given another id. */
static __always_inline bool pbt_may_end_exec(u64 id)
{
	return id == __NR_execve ||
	       (IS_ENABLED(CONFIG_ARM64) && (id == PBT_ARM32_EXECVE || id == PBT_ARM32_EXECVEAT));
}

static __always_inline u8 *pbt_put_syscall(u8 *p, bool enter, u64 id, const void *values,
					   unsigned int count)
{
	u8 *payload = pb_open(p, (enter ? &pbt_schema_sys_enter : &pbt_schema_sys_exit)->number, 1);

	p = pb_put_uint_quick(payload, 1 + PBT_KEY_ID, id);
	pbt_for_unrolled(i, PBT_SYSCALL_ARGS) {
		if (i == count)
			break;
		p = pb_put_uint_quick(p, 1 + PBT_KEY_VALUES, pbt_load(values + 8 * i, 8, false));
	}
	pb_close(payload, p, 1);
	return p;
}

static __always_inline bool pbt_syscall_keys_fit(const struct pbt_field *keys, bool enter)
{
	return keys[PBT_KEY_VALUES].size == (enter ? PBT_SYSCALL_ARGS : 1) * sizeof(u64);
}

int pbt_syscalls_init(void);
void pbt_syscalls_exit(void);

#endif
