/* SPDX-License-Identifier: GPL-2.0 */
/* Differences between kernels. Kbuild finds them out by compiling. */
#ifndef PBT_COMPAT_H
#define PBT_COMPAT_H

#include <linux/mm.h>

#include "features.h"

static inline void pbt_vm_flags_mod(struct vm_area_struct *vma, vm_flags_t set, vm_flags_t clear)
{
#ifdef PBT_HAVE_VM_FLAGS_MOD
	vm_flags_mod(vma, set, clear);
#else
	vma->vm_flags = (vma->vm_flags | set) & ~clear;
#endif
}

#endif
