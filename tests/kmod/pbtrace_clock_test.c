// SPDX-License-Identifier: GPL-2.0
/* Reads the trace's clock on every CPU, between two readings of the kernel's own. */
#include <linux/delay.h>
#include <linux/freezer.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <pbtrace/source.h>

static unsigned long readings, worst_error_ns, worst_step_back_ns;
module_param(readings, ulong, 0444);
module_param(worst_error_ns, ulong, 0444);
module_param(worst_step_back_ns, ulong, 0444);

static DEFINE_PER_CPU(struct task_struct *, reader);
/* Orders the readings of all CPUs. */
static DEFINE_RAW_SPINLOCK(lock);
static u64 last_ns;

static void read_clocks(void)
{
	u64 before, now, after;

	raw_spin_lock_irq(&lock);
	before = ktime_get_boottime_ns();
	now = pbtrace_now();
	after = ktime_get_boottime_ns();
	worst_error_ns = max3((s64)worst_error_ns, (s64)(before - now), (s64)(now - after));
	worst_step_back_ns = max_t(s64, worst_step_back_ns, last_ns - now);
	last_ns = now;
	readings++;
	raw_spin_unlock_irq(&lock);
}

static int keep_reading(void *unused)
{
	set_freezable();
	while (!kthread_freezable_should_stop(NULL)) {
		for (int i = 0; i < 100; i++)
			read_clocks();
		usleep_range(200, 400);
	}
	return 0;
}

static int __init clock_test_init(void)
{
	unsigned int cpu;

	for_each_online_cpu(cpu)
		per_cpu(reader, cpu) = kthread_run_on_cpu(keep_reading, NULL, cpu, "clock/%u");
	return 0;
}

static void __exit clock_test_exit(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		if (!IS_ERR_OR_NULL(per_cpu(reader, cpu)))
			kthread_stop(per_cpu(reader, cpu));
}

module_init(clock_test_init);
module_exit(clock_test_exit);
MODULE_DESCRIPTION("Compares pbtrace's clock with the kernel's");
MODULE_LICENSE("GPL");
