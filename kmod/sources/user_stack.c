// SPDX-License-Identifier: GPL-2.0
/*
 * User stacks, by frame pointer. Each address becomes a file and an offset at
 * once, so it can be named after its process has gone.
 */
#include <linux/irq_work.h>
#include <linux/mm.h>
#include <linux/ptrace.h>
#include <linux/sched/mm.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>

#include "sources/stack.h"

/* What a function's prologue pushes. */
struct frame_record {
	unsigned long next, return_address;
};

/* With page faults disabled. A call to copy_from_user_nofault() would cost five times as much. */
#define get_record(record, type, at) ({							\
	const type __user *__at = (const type __user *)(at);				\
											\
	__access_ok(__at, 2 * sizeof(type)) && !__get_user((record)->next, __at) &&	\
	!__get_user((record)->return_address, __at + 1);				\
})

#if defined(CONFIG_X86_64)
static bool read_record(struct pt_regs *regs, unsigned long at, struct frame_record *record)
{
	return user_64bit_mode(regs) ? get_record(record, u64, at) : get_record(record, u32, at);
}

#define vdso_of(mm) ((unsigned long)(mm)->context.vdso)
#elif defined(CONFIG_ARM64)
static bool read_record(struct pt_regs *regs, unsigned long at, struct frame_record *record)
{
	if (compat_user_mode(regs) || !get_record(record, u64, at))
		return false;
	/* The upper bits may hold a pointer authentication code. */
	record->return_address &= TASK_SIZE_64 - 1;
	return true;
}

#define vdso_of(mm) ((unsigned long)(mm)->context.vdso)
#else
#define read_record(regs, at, record)	false
#define frame_pointer(regs)		0
#define vdso_of(mm)			0
#endif

static void push_addresses(struct pbt_stack *stack, struct pt_regs *regs)
{
	unsigned long at = frame_pointer(regs), floor = user_stack_pointer(regs);
	unsigned int limit = stack->end + PBT_STACK_DEPTH;
	struct frame_record record = {};

	pbt_stack_push(stack, instruction_pointer(regs));
	/* Without frame pointers the register holds anything, but real records lie ever higher. */
	while (stack->end < limit && at >= floor && IS_ALIGNED(at, sizeof(u32)) &&
	       read_record(regs, at, &record) && record.return_address) {
		pbt_stack_push(stack, record.return_address - 1);
		floor = at + 1;
		at = record.next;
	}
}

/* Where a walk stands, since neighbouring frames are mostly in one file. */
struct place {
	struct vm_area_struct *vma;
	int file;
};

/* 0 if the address is not code. */
static unsigned long frame_by_vma(struct pbt_profile *profile, struct place *place,
				  unsigned long address)
{
	struct vm_area_struct *vma = place->vma;

	if (!vma || address < vma->vm_start || address >= vma->vm_end) {
		vma = find_vma(current->mm, address);
		if (!vma || address < vma->vm_start || !(vma->vm_flags & VM_EXEC))
			return 0;
		place->vma = vma;
		if (vma->vm_file)
			place->file = pbt_profile_add_file(profile, vma->vm_file);
	}
	if (!vma->vm_file)
		return vma->vm_start == vdso_of(current->mm) ? PBT_FRAME_VDSO : PBT_FRAME_ANONYMOUS;
	if (place->file < 0)
		return PBT_FRAME_NO_ROOM;
	return PBT_FILE_FRAME(place->file, address - vma->vm_start + (vma->vm_pgoff << PAGE_SHIFT));
}

/*
 * While the mappings are being changed, the page itself tells where it is from.
 * As for futexes, its inode is freed by RCU.
 */
static unsigned long frame_by_page(struct pbt_profile *profile, unsigned long address)
{
	unsigned long frame = PBT_FRAME_UNKNOWN;
	struct address_space *mapping;
	struct folio *folio;
	struct page *page;
	int file = -ENOENT;
	pgoff_t index;

	if (!get_user_page_fast_only(address & PAGE_MASK, 0, &page))
		return frame;
	folio = page_folio(page);
	mapping = folio_test_anon(folio) ? NULL : READ_ONCE(folio->mapping);
	if (mapping && READ_ONCE(mapping->host))
		file = pbt_profile_find_file(profile, mapping->host);
	index = folio->index + folio_page_idx(folio, page);
	if (file >= 0)
		frame = PBT_FILE_FRAME(file, index * PAGE_SIZE + offset_in_page(address));
	folio_put(folio);
	return frame;
}

/* With PREEMPT_RT only a thread may unlock an rwsem, and an irq_work runs in one. */
struct late_unlock {
	struct irq_work work;
	struct mm_struct *mm;
};

static void unlock_late(struct irq_work *work)
{
	struct mm_struct *mm = container_of(work, struct late_unlock, work)->mm;

	up_read_non_owner(&mm->mmap_lock);
	mmdrop(mm);
}

static DEFINE_PER_CPU(struct late_unlock, late_unlocks);

static bool try_lock_mappings(void)
{
	return !irq_work_is_busy(this_cpu_ptr(&late_unlocks.work)) &&
	       down_read_trylock(&current->mm->mmap_lock);
}

static void unlock_mappings(void)
{
	struct late_unlock *late = this_cpu_ptr(&late_unlocks);
	struct mm_struct *mm = current->mm;

	if (!IS_ENABLED(CONFIG_PREEMPT_RT)) {
		up_read(&mm->mmap_lock);
		return;
	}
	rwsem_release(&mm->mmap_lock.dep_map, _RET_IP_);
	mmgrab(mm);
	late->mm = mm;
	init_irq_work(&late->work, unlock_late);
	irq_work_queue(&late->work);
}

void pbt_user_stacks_exit(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		irq_work_sync(per_cpu_ptr(&late_unlocks.work, cpu));
}

/* Adds the current thread's user frames, if it has any, outside those in @stack. */
void pbt_stack_add_user(struct pbt_stack *stack, struct pbt_profile *profile)
{
	struct pt_regs *regs = task_pt_regs(current);
	unsigned int from = stack->end;
	struct place place = {};
	bool locked;

	/* io_uring's workers have an address space, but have never run in it. */
	if (!current->mm || (current->flags & PF_KTHREAD) || !instruction_pointer(regs))
		return;
	pagefault_disable();
	push_addresses(stack, regs);
	pagefault_enable();

	locked = try_lock_mappings();
	for (unsigned int i = from; i < stack->end; i++) {
		stack->frames[i] = locked ? frame_by_vma(profile, &place, stack->frames[i]) :
					    frame_by_page(profile, stack->frames[i]);
		if (!stack->frames[i])
			stack->end = i;
	}
	if (locked)
		unlock_mappings();
	if (stack->end == stack->first)
		pbt_stack_push(stack, PBT_FRAME_UNKNOWN);
}
