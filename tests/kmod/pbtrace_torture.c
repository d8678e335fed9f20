// SPDX-License-Identifier: GPL-2.0
/*
 * Self-checking writers on every CPU, in task, softirq, interrupt and NMI context.
 *
 * They nest in two ways. An open packet raises the next context on its own CPU,
 * and each CPU interrupts another wherever that happens to be.
 *
 * Write 1 to the parameter "writing" to start. Once a write of 0 has returned,
 * "counts" is final.
 */
#include <linux/delay.h>
#include <linux/interrupt.h>
#include <linux/irq_work.h>
#include <linux/module.h>
#include <linux/smpboot.h>
#include <pbtrace/source.h>
#include <trace/events/power.h>

#include "nmi.h"
#include "torture.h"

#define BATCH 256

enum context { IN_TASK, IN_SOFTIRQ, IN_IRQ, IN_NMI, CONTEXTS };

struct torture_cpu {
	u32 number;
	unsigned long written[CONTEXTS];
	unsigned int deepest;
	struct tasklet_struct softirq;
	struct irq_work own_irq;
	call_single_data_t foreign_irq;
	bool foreign_irq_sent;	/* the kernel's own test for that is a race to KCSAN */
};

static DEFINE_PER_CPU(struct torture_cpu, cpus);
static DEFINE_PER_CPU(struct task_struct *, threads);
static u8 pattern[TORTURE_PATTERN_SIZE];
static bool writing;

static unsigned int pause_us;
module_param(pause_us, uint, 0644);
MODULE_PARM_DESC(pause_us, "Sleep between batches of " __stringify(BATCH) " events");

static DEFINE_PBTRACE_SOURCE(torture, .name = "torture");

/* A CPU that is going down would leave the work pending. */
static bool may_raise(void)
{
	return cpu_active(smp_processor_id());
}

static void raise_next_context(enum context context)
{
	if (context == IN_IRQ)
		send_nmi(smp_processor_id());
	else if (context != IN_NMI && may_raise())
		irq_work_queue(this_cpu_ptr(&cpus.own_irq));
}

static void write_packet(enum context context, u32 cpu, u32 number, u32 hash)
{
	bool nest = context != IN_TASK || number % 32 == 0;
	struct pbtrace_writer *w;

	pbtrace_for_each(&torture, w) {
		struct pbtrace_message packet = pbtrace_begin_packet(w);
		struct pbtrace_message event = pbtrace_begin(w, TORTURE_PACKET);

		pbtrace_uint(w, TORTURE_NUMBER, number);
		if (nest)
			raise_next_context(context);
		nest = false;
		pbtrace_bytes(w, TORTURE_BYTES, torture_bytes(pattern, hash), torture_size(hash));
		pbtrace_uint(w, TORTURE_CPU, cpu);
		pbtrace_end(w, event);
		pbtrace_end(w, packet);
		if (w->level > this_cpu_read(cpus.deepest))
			this_cpu_write(cpus.deepest, w->level);
	}
}

/* Every caller is bound to its CPU, but tasks stay preemptible, as some probes are. */
static void write_events(enum context context, unsigned int count)
{
	u32 cpu = raw_smp_processor_id();

	/* Tracepoints are silent on a CPU that is offline. */
	if (!READ_ONCE(writing) || !cpu_online(cpu))
		return;
	this_cpu_add(cpus.written[context], count);
	while (count--) {
		u32 number = this_cpu_inc_return(cpus.number), hash = torture_hash(cpu, number);

		if (torture_is_packet(hash))
			write_packet(context, cpu, number, hash);
		else
			trace_cpu_frequency(number, cpu);
	}
}

static void in_own_softirq(struct tasklet_struct *tasklet)
{
	write_events(IN_SOFTIRQ, 2);
}

static void in_any_irq(void)
{
	write_events(IN_IRQ, 2);
	if (READ_ONCE(writing) && may_raise())
		tasklet_schedule(this_cpu_ptr(&cpus.softirq));
}

static void in_own_irq(struct irq_work *work)
{
	in_any_irq();
}

static void in_foreign_irq(void *sent)
{
	xchg((bool *)sent, false);
	/* PREEMPT_RT warns of a softirq that is raised here. */
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		write_events(IN_IRQ, 2);
	else
		in_any_irq();
}

static void disturb_neighbour(void)
{
	unsigned int self = get_cpu(), other = cpumask_next(self, cpu_active_mask);

	if (other >= nr_cpu_ids)
		other = cpumask_first(cpu_active_mask);
	if (other != self) {
		send_nmi(other);
		if (!xchg(this_cpu_ptr(&cpus.foreign_irq_sent), true))
			smp_call_function_single_async(other, this_cpu_ptr(&cpus.foreign_irq));
	}
	put_cpu();
}

static void thread_run(unsigned int cpu)
{
	write_events(IN_TASK, BATCH);
	disturb_neighbour();
	if (pause_us)
		usleep_range(pause_us, 2 * pause_us);
	cond_resched();
}

static int thread_should_run(unsigned int cpu)
{
	return true;
}

static struct smp_hotplug_thread writer_threads = {
	.store			= &threads,
	.thread_should_run	= thread_should_run,
	.thread_fn		= thread_run,
	.thread_comm		= "torture/%u",
};

static int set_writing(bool on)
{
	int err = 0;

	if (on == writing)
		return 0;
	WRITE_ONCE(writing, on);
	if (on) {
		err = smpboot_register_percpu_thread(&writer_threads);
		WRITE_ONCE(writing, !err);
	} else {
		smpboot_unregister_percpu_thread(&writer_threads);
		synchronize_rcu();
	}
	return err;
}

static int writing_set(const char *text, const struct kernel_param *param)
{
	bool on;

	if (THIS_MODULE->state != MODULE_STATE_LIVE)
		return -EBUSY;
	return kstrtobool(text, &on) ?: set_writing(on);
}

static const struct kernel_param_ops writing_ops = { .set = writing_set };
module_param_cb(writing, &writing_ops, NULL, 0200);

static int counts_get(char *text, const struct kernel_param *param)
{
	unsigned long sum[CONTEXTS] = {};
	unsigned int cpu, deepest = 0;

	for_each_possible_cpu(cpu) {
		for (int context = 0; context < CONTEXTS; context++)
			sum[context] += READ_ONCE(per_cpu(cpus.written[context], cpu));
		deepest = max(deepest, READ_ONCE(per_cpu(cpus.deepest, cpu)));
	}
	return sysfs_emit(text, "task=%lu softirq=%lu irq=%lu nmi=%lu deepest=%u\n", sum[IN_TASK],
			  sum[IN_SOFTIRQ], sum[IN_IRQ], sum[IN_NMI], deepest);
}

static const struct kernel_param_ops counts_ops = { .get = counts_get };
module_param_cb(counts, &counts_ops, NULL, 0400);

static void in_nmi_handler(void)
{
	write_events(IN_NMI, 2);
}

static int __init torture_init(void)
{
	unsigned int cpu;
	int err;

	torture_fill(pattern);
	for_each_possible_cpu(cpu) {
		struct torture_cpu *state = per_cpu_ptr(&cpus, cpu);

		tasklet_setup(&state->softirq, in_own_softirq);
		state->own_irq = IRQ_WORK_INIT_HARD(in_own_irq);
		INIT_CSD(&state->foreign_irq, in_foreign_irq, &state->foreign_irq_sent);
	}
	err = nmi_start(in_nmi_handler);
	if (err)
		return err;
	err = pbtrace_register(&torture);
	if (err)
		nmi_stop();
	return err;
}

static void __exit torture_exit(void)
{
	unsigned int cpu;

	/* First, so that the source goes while its writers are at work. */
	pbtrace_unregister(&torture);
	kernel_param_lock(THIS_MODULE);
	set_writing(false);
	kernel_param_unlock(THIS_MODULE);
	kick_all_cpus_sync();
	for_each_possible_cpu(cpu) {
		irq_work_sync(per_cpu_ptr(&cpus.own_irq, cpu));
		tasklet_kill(per_cpu_ptr(&cpus.softirq, cpu));
	}
	nmi_stop();
}

module_init(torture_init);
module_exit(torture_exit);

MODULE_DESCRIPTION("Self-checking writers for pbtrace's stress test");
MODULE_LICENSE("GPL");
