/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBT_THREAD_H
#define PBT_THREAD_H

#include <linux/sched.h>

#define PBT_THREAD_PACKET_MAX 256

struct task_struct *pbt_find_task(pid_t pid);
pid_t pbt_inner_pid(struct task_struct *task);
u8 *pbt_put_thread(u8 *p, struct task_struct *task, const char *name, u64 ns, bool with_process);

#endif
