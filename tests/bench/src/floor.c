// SPDX-License-Identifier: GPL-2.0
/* Attaches a probe that records nothing to the named tracepoints. For guests only. */
#include <linux/module.h>
#include <linux/timekeeping.h>
#include <linux/tracepoint.h>

static char *probe = "empty", *events[64];
static int nr_events, nr_attached;
static unsigned long fired;
static u64 stamp;
module_param(probe, charp, 0);
module_param_array(events, charp, &nr_events, 0);
module_param(fired, ulong, 0444);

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

static struct tracepoint *attached[ARRAY_SIZE(events)];
static void *fn;

static void attach(struct tracepoint *tp, void *unused)
{
	for (int i = 0; i < nr_events; i++)
		if (!strcmp(tp->name, events[i]) && !tracepoint_probe_register(tp, fn, NULL))
			attached[nr_attached++] = tp;
}

static void detach(void)
{
	while (nr_attached)
		tracepoint_probe_unregister(attached[--nr_attached], fn, NULL);
	tracepoint_synchronize_unregister();
}

static int __init floor_init(void)
{
	if (!strcmp(probe, "clock"))
		fn = probe_clock;
	else if (!strcmp(probe, "count"))
		fn = probe_count;
	else
		fn = probe_empty;
	for_each_kernel_tracepoint(attach, NULL);
	if (nr_attached == nr_events)
		return 0;
	detach();
	return -ENOENT;
}
module_init(floor_init);
module_exit(detach);
MODULE_DESCRIPTION("Tracepoint cost floor");
MODULE_LICENSE("GPL");
