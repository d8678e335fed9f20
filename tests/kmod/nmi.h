/* SPDX-License-Identifier: GPL-2.0 */
/* NMIs on demand. Only x86 lets a module send one; elsewhere none comes. */
#ifndef PBT_TEST_NMI_H
#define PBT_TEST_NMI_H

#include <linux/delay.h>
#include <linux/percpu.h>

#ifdef CONFIG_X86
#include <asm/apic.h>
#include <asm/nmi.h>

static DEFINE_PER_CPU(bool, nmi_sent);
static void (*nmi_work)(void);

static inline bool nmi_pending(unsigned int cpu)
{
	return READ_ONCE(per_cpu(nmi_sent, cpu));
}

/* With preemption disabled, which keeps @cpu online. */
static inline void send_nmi(unsigned int cpu)
{
	if (cpu_active(cpu) && !xchg(&per_cpu(nmi_sent, cpu), true))
		apic->send_IPI_mask(cpumask_of(cpu), NMI_VECTOR);
}

static inline int on_nmi(unsigned int type, struct pt_regs *regs)
{
	nmi_work();
	WRITE_ONCE(*this_cpu_ptr(&nmi_sent), false);
	return NMI_HANDLED;
}

static inline int nmi_start(void (*work)(void))
{
	nmi_work = work;
	return register_nmi_handler(NMI_LOCAL, on_nmi, 0, KBUILD_MODNAME);
}

static inline void nmi_stop(void)
{
	unsigned int cpu;

	for_each_online_cpu(cpu)
		while (nmi_pending(cpu))
			fsleep(1000);
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
}
#else
static inline bool nmi_pending(unsigned int cpu) { return false; }
static inline void send_nmi(unsigned int cpu) {}
static inline int nmi_start(void (*work)(void)) { return 0; }
static inline void nmi_stop(void) {}
#endif

#endif
