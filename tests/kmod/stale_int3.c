// SPDX-License-Identifier: GPL-2.0
/*
 * Makes up for a race in QEMU, which would crash any guest that turns tracepoints
 * on and off for long enough, with ftrace as with pbtrace.
 *
 * QEMU drops its translation of a piece of code before it lets a store to that code
 * happen, and another CPU's thread can translate the old bytes again in between.
 * Each patch of a static branch ends by overwriting an int3, so that CPU goes on
 * trapping at an int3 which is no longer in memory. One more store ends that.
 */
#include <linux/kdebug.h>
#include <linux/module.h>

#ifdef CONFIG_X86
#include <asm/text-patching.h>

/* It leaves the byte as it is, even if another CPU is patching it again. */
static void store_to_code(u8 *code)
{
	unsigned long cr0 = native_read_cr0();

	asm volatile("mov %1, %%cr0; lock orb $0, %0; mov %2, %%cr0"
		     : "+m"(*code) : "r"(cr0 & ~X86_CR0_WP), "r"(cr0) : "memory", "cc");
}

static int on_trap(struct notifier_block *block, unsigned long trap, void *data)
{
	static DEFINE_PER_CPU(unsigned int, retries);
	struct pt_regs *regs = ((struct die_args *)data)->regs;
	u8 *code;

	if (trap != DIE_INT3 || user_mode(regs))
		return NOTIFY_DONE;
	code = (u8 *)regs->ip - INT3_INSN_SIZE;
	/* An int3 that is there may belong to the next patch. One that stays is a real fault. */
	if (READ_ONCE(*code) != INT3_INSN_OPCODE)
		this_cpu_write(retries, 0);
	else if (this_cpu_inc_return(retries) > 100)
		return NOTIFY_DONE;
	store_to_code(code);
	regs->ip = (unsigned long)code;
	return NOTIFY_STOP;
}

static struct notifier_block notifier = { .notifier_call = on_trap };

static int __init stale_int3_init(void)
{
	return register_die_notifier(&notifier);
}
module_init(stale_int3_init);
#endif

MODULE_DESCRIPTION("Retries code that QEMU translated while it was being patched");
MODULE_LICENSE("GPL");
