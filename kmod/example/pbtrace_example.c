// SPDX-License-Identifier: GPL-2.0
/*
 * A data source to learn from: a small device queue, played while any session
 * records it.
 *
 *   pbtrace record -e example -d 1s
 *
 * Each request is submitted by a thread and served by the device, and a flow
 * joins the two. A counter follows the queue's depth.
 */
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/workqueue.h>
#include <pbtrace/source.h>

#define BATCH		3
#define PAUSE_MS	20

/* A track's name is compared by address, so each is defined once. */
static const struct pbtrace_track device = { PBTRACE_ON_MACHINE, "example device" };
static const struct pbtrace_track depth = { PBTRACE_ON_MACHINE, "example queue depth" };

static void play(struct work_struct *work);
static DECLARE_DELAYED_WORK(player, play);

/* Only needed because this device is pretend. A real driver's trace points just run. */
static void example_start(struct pbtrace_instance *instance)
{
	schedule_delayed_work(&player, 0);
}

/* Lets the batch under way finish, so that this session is left with no open slice. */
static void example_stop(struct pbtrace_instance *instance)
{
	flush_work(&player.work);
}

static DEFINE_PBTRACE_SOURCE(example,
	.name		= "example",
	.description	= "A pretend device queue: slices, a counter and flows",
	.start		= example_start,
	.stop		= example_stop,
);

static void submit(u64 request, unsigned int queued)
{
	pbtrace_slice_begin(&example, PBTRACE_THREAD, "submit", PBTRACE_FLOW(request),
			    PBTRACE_UINT("request", request));
	usleep_range(50, 100);
	pbtrace_counter(&example, &depth, queued);
	pbtrace_slice_end(&example, PBTRACE_THREAD);
}

static void serve(u64 request, unsigned int queued)
{
	pbtrace_slice_begin(&example, &device, "request", PBTRACE_FLOW_END(request),
			    PBTRACE_STRING("kind", request % 2 ? "read" : "write"));

	pbtrace_slice_begin(&example, &device, "seek");
	usleep_range(200, 400);
	pbtrace_slice_end(&example, &device);

	pbtrace_slice_begin(&example, &device, "transfer", PBTRACE_UINT("bytes", 4096));
	usleep_range(500, 700);
	pbtrace_slice_end(&example, &device);

	pbtrace_slice_end(&example, &device);
	pbtrace_instant(&example, PBTRACE_CPU, "interrupt");
	pbtrace_counter(&example, &depth, queued);
}

static void play(struct work_struct *work)
{
	static u64 served;

	if (!pbtrace_enabled(&example))
		return;
	for (unsigned int i = 1; i <= BATCH; i++)
		submit(served + i, i);
	for (unsigned int i = 1; i <= BATCH; i++)
		serve(++served, BATCH - i);
	schedule_delayed_work(&player, msecs_to_jiffies(PAUSE_MS));
}

static int __init example_init(void)
{
	return pbtrace_register(&example);
}

static void __exit example_exit(void)
{
	pbtrace_unregister(&example);
	cancel_delayed_work_sync(&player);
}

module_init(example_init);
module_exit(example_exit);

MODULE_DESCRIPTION("Example data source for pbtrace");
MODULE_LICENSE("GPL");
