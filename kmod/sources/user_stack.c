// SPDX-License-Identifier: GPL-2.0
/*
 * User stacks, by frame pointer. Each address becomes a file and an offset at
 * once, so it can be named after its process has gone.
 */
#include <linux/mm.h>
#include <linux/ptrace.h>
#include <linux/sched/mm.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>

#include "core/thread.h"
#include "sources/user_stack.h"

#define SCOUT_REST_MS	10
#define VDSO_SIZE_MAX	SZ_64K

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
			place->file = pbt_profile_add_file(profile, vma->vm_file, current->tgid);
	}
	if (!vma->vm_file)
		return vma->vm_start == vdso_of(current->mm) ? PBT_FRAME_VDSO : PBT_FRAME_ANONYMOUS;
	if (place->file < 0)
		return PBT_FRAME_NO_ROOM;
	return PBT_FILE_FRAME(place->file, address - vma->vm_start + (vma->vm_pgoff << PAGE_SHIFT));
}

/* Returns whether any was new. */
static bool add_files(struct pbt_profile *profile, struct mm_struct *mm, pid_t pid)
{
	VMA_ITERATOR(all, mm, 0);
	struct vm_area_struct *vma;
	bool found = false;

	mmap_read_lock(mm);
	for_each_vma(all, vma) {
		if (!vma->vm_file || !(vma->vm_flags & VM_EXEC))
			continue;
		preempt_disable();
		if (pbt_profile_find_file(profile, vma->vm_file->f_mapping->host) < 0)
			found |= pbt_profile_add_file(profile, vma->vm_file, pid) >= 0;
		preempt_enable();
	}
	mmap_read_unlock(mm);
	return found;
}

static void scout_files(struct kthread_work *work)
{
	struct pbt_file_scout *scout = container_of(work, struct pbt_file_scout, work);
	struct task_struct *task;
	struct mm_struct *mm;
	pid_t pid;

	rcu_read_lock();
	task = pbt_find_task(READ_ONCE(scout->tid));
	mm = task ? get_task_mm(task) : NULL;
	pid = task ? task->tgid : 0;
	rcu_read_unlock();
	if (!mm)
		return;
	if (!add_files(scout->profile, mm, pid))
		WRITE_ONCE(scout->resting_until, jiffies + msecs_to_jiffies(SCOUT_REST_MS));
	mmput(mm);
}

static void send_scout(struct pbt_file_scout *scout)
{
	if (time_before(jiffies, READ_ONCE(scout->resting_until)))
		return;
	WRITE_ONCE(scout->tid, current->pid);
	kthread_queue_work(scout->worker, &scout->work);
}

int pbt_file_scout_start(struct pbt_file_scout *scout, struct pbt_profile *profile)
{
	scout->worker = kthread_create_worker(0, "pbtrace-scout");
	if (IS_ERR(scout->worker))
		return PTR_ERR(scout->worker);
	/* Samples have no names until it has run, and it delays no real-time task. */
	sched_set_fifo_low(scout->worker->task);
	/* Newer kernels leave that to us. */
	wake_up_process(scout->worker->task);
	kthread_init_work(&scout->work, scout_files);
	scout->profile = profile;
	scout->resting_until = jiffies;
	return 0;
}

/* Once no sample is being taken. */
void pbt_file_scout_stop(struct pbt_file_scout *scout)
{
	kthread_destroy_worker(scout->worker);
}

/*
 * Without the lock on the mappings, the page itself tells where it is from. As for
 * futexes, its inode is freed by RCU.
 */
static unsigned long frame_by_page(struct pbt_file_scout *scout, unsigned long address)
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
		file = pbt_profile_find_file(scout->profile, mapping->host);
	index = folio->index + folio_page_idx(folio, page);
	if (file >= 0)
		frame = PBT_FILE_FRAME(file, index * PAGE_SIZE + offset_in_page(address));
	else if (mapping)
		send_scout(scout);
	else if (!folio_test_anon(folio) && address - vdso_of(current->mm) < VDSO_SIZE_MAX)
		frame = PBT_FRAME_VDSO;
	folio_put(folio);
	return frame;
}

/* Adds the current thread's user frames, if it has any, outside those in @stack. */
void pbt_stack_add_user(struct pbt_stack *stack, struct pbt_file_scout *scout)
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

	/*
	 * With PREEMPT_RT only a thread may unlock it, and one that a real-time task
	 * kept waiting would stall every mmap() of the process.
	 */
	locked = !IS_ENABLED(CONFIG_PREEMPT_RT) && down_read_trylock(&current->mm->mmap_lock);
	for (unsigned int i = from; i < stack->end; i++) {
		stack->frames[i] = locked ? frame_by_vma(scout->profile, &place, stack->frames[i]) :
					    frame_by_page(scout, stack->frames[i]);
		if (!stack->frames[i])
			stack->end = i;
	}
	if (locked)
		up_read(&current->mm->mmap_lock);
	if (stack->end == stack->first)
		pbt_stack_push(stack, PBT_FRAME_UNKNOWN);
}
