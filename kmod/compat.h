/* SPDX-License-Identifier: GPL-2.0 */
/* Differences between kernels. Kbuild finds them out by compiling. */
#ifndef PBT_COMPAT_H
#define PBT_COMPAT_H

#include <linux/fs.h>
#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/workqueue.h>

#include "features.h"

#ifdef PBT_HAVE_HEX_H
#include <linux/hex.h>
#endif

#ifdef PBT_HAVE_SYSTEM_DFL_WQ
#define pbt_unbound_wq system_dfl_wq
#else
#define pbt_unbound_wq system_unbound_wq
#endif

/* What the user opened, where overlayfs has put a file of one of its layers in its place. */
static inline const struct path *pbt_user_path(struct file *file)
{
#ifdef PBT_HAVE_FILE_USER_PATH
	return file_user_path(file);
#else
	return &file->f_path;
#endif
}

static inline void pbt_vm_flags_mod(struct vm_area_struct *vma, vm_flags_t set, vm_flags_t clear)
{
#ifdef PBT_HAVE_VM_FLAGS_MOD
	vm_flags_mod(vma, set, clear);
#else
	vma->vm_flags = (vma->vm_flags | set) & ~clear;
#endif
}

static inline void pbt_hrtimer_setup(struct hrtimer *timer,
				     enum hrtimer_restart (*function)(struct hrtimer *),
				     enum hrtimer_mode mode)
{
#ifdef PBT_HAVE_HRTIMER_SETUP
	hrtimer_setup(timer, function, CLOCK_MONOTONIC, mode);
#else
	hrtimer_init(timer, CLOCK_MONOTONIC, mode);
	timer->function = function;
#endif
}

/* Exported, but declared in a header that modules do not get. */
void rcu_expedite_gp(void);
void rcu_unexpedite_gp(void);

/* Calls nest. */
static inline void pbt_expedite_grace_periods(bool on)
{
	if (IS_ENABLED(CONFIG_TINY_RCU))
		return;
	if (on)
		rcu_expedite_gp();
	else
		rcu_unexpedite_gp();
}

#endif
