// SPDX-License-Identifier: GPL-2.0
/* Attaches a probe that records nothing to the named tracepoints. For one-CPU guests only. */
#include <linux/module.h>
#include <linux/timekeeping.h>
#include <linux/tracepoint.h>

static char *probe = "empty", *events[64];
static int nr_events, nr_attached;
static unsigned long fired, worst;
static u64 stamp;
module_param(probe, charp, 0);
module_param_array(events, charp, &nr_events, 0);
module_param(fired, ulong, 0444);
module_param(worst, ulong, 0444);

/* The tracepoints' own arguments are ignored, which the x86-64 calling convention allows. */
static notrace void probe_empty(void *data)
{
}

static notrace void probe_clock(void *data)
{
	WRITE_ONCE(stamp, ktime_get_boot_fast_ns());
}

static notrace void probe_count(void *data)
{
	fired++;
}

/* These two bracket another tracer's probe, keeping interrupts out of its time. */
static unsigned long depth, saved_flags;

static notrace void probe_before(void *data)
{
	unsigned long flags;

	raw_local_irq_save(flags);
	if (!depth++) {
		saved_flags = flags;
		stamp = ktime_get_boot_fast_ns();
	}
}

static notrace void probe_after(void *data)
{
	if (!depth || --depth)
		return;
	worst = max_t(u64, worst, ktime_get_boot_fast_ns() - stamp);
	raw_local_irq_restore(saved_flags);
}

static struct tracepoint *attached[ARRAY_SIZE(events)];
static void *fn;

static void attach(struct tracepoint *tp, void *unused)
{
	for (int i = 0; i < nr_events; i++) {
		if (strcmp(tp->name, events[i]) || tracepoint_probe_register_prio(tp, fn, NULL, 0))
			continue;
		if (fn == probe_after)
			tracepoint_probe_register_prio(tp, probe_before, NULL, INT_MAX);
		attached[nr_attached++] = tp;
	}
}

static int attach_in_module(struct notifier_block *block, unsigned long state, void *data)
{
	const struct module *mod = ((struct tp_module *)data)->mod;

	for (int i = 0; state == MODULE_STATE_COMING && i < mod->num_tracepoints; i++)
		attach(tracepoint_ptr_deref(&mod->tracepoints_ptrs[i]), NULL);
	return NOTIFY_OK;
}

static void detach(void)
{
	while (nr_attached--) {
		if (fn == probe_after)
			tracepoint_probe_unregister(attached[nr_attached], probe_before, NULL);
		tracepoint_probe_unregister(attached[nr_attached], fn, NULL);
	}
	tracepoint_synchronize_unregister();
}

static int __init floor_init(void)
{
	struct notifier_block modules = { .notifier_call = attach_in_module };

	if (!strcmp(probe, "clock"))
		fn = probe_clock;
	else if (!strcmp(probe, "count"))
		fn = probe_count;
	else if (!strcmp(probe, "worst"))
		fn = probe_after;
	else
		fn = probe_empty;
	for_each_kernel_tracepoint(attach, NULL);
	/* Registering is what tells of the modules that are loaded. */
	register_tracepoint_module_notifier(&modules);
	unregister_tracepoint_module_notifier(&modules);
	if (nr_attached == nr_events)
		return 0;
	detach();
	return -ENOENT;
}
module_init(floor_init);
module_exit(detach);
MODULE_DESCRIPTION("Tracepoint cost floor");
MODULE_LICENSE("GPL");
