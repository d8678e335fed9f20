// SPDX-License-Identifier: GPL-2.0
/* Writing N to the parameter "count" makes N slices, for whichever tracer is on. */
#include <linux/module.h>
#include <pbtrace/source.h>

#define CREATE_TRACE_POINTS
#include "slices_events.h"

static DEFINE_PBTRACE_SOURCE(source, .name = "bench");

static int count_set(const char *text, const struct kernel_param *parameter)
{
	unsigned int count;
	int err = kstrtouint(text, 10, &count);

	while (!err && count--) {
		trace_slice_begin("transfer");
		pbtrace_slice_begin(&source, PBTRACE_THREAD, "transfer");
		pbtrace_slice_end(&source, PBTRACE_THREAD);
		trace_slice_end("transfer");
		cond_resched();
	}
	return err;
}

static const struct kernel_param_ops count_ops = { .set = count_set };
module_param_cb(count, &count_ops, NULL, 0200);

static int __init slices_init(void)
{
	return pbtrace_register(&source);
}

static void __exit slices_exit(void)
{
	pbtrace_unregister(&source);
}

module_init(slices_init);
module_exit(slices_exit);

MODULE_DESCRIPTION("The same slices for ftrace and for pbtrace");
MODULE_LICENSE("GPL");
