// SPDX-License-Identifier: GPL-2.0
/* Tracepoints with every kind of field. Writing a count to a parameter fires them. */
#include <linux/module.h>

#define CREATE_TRACE_POINTS
#include "test_events.h"

static void fire_tick(int n)
{
	unsigned long flags;

	/* So that every tracer sees it at the same place among the other events. */
	local_irq_save(flags);
	trace_test_tick(n);
	local_irq_restore(flags);
}

static void fire_nested(int n)
{
	trace_test_outer(n);
}

static void fire_kinds(int n)
{
	static const s64 numbers[] = { 0, 1, -1, 200, -70000, S64_MIN, S64_MAX };
	static const s32 values[] = { 1, -2, S32_MAX, S32_MIN };
	static const unsigned long bits[] = { 3, ULONG_MAX };
	static char long_text[1501];
	const struct sockaddr_in6 in6 = {
		.sin6_family = AF_INET6, .sin6_port = htons(443),
		.sin6_addr.s6_addr = { 0x20, 0x01, 0x0d, 0xb8, [15] = 1 },
	};

	for (unsigned int i = 0; i < ARRAY_SIZE(numbers); i++)
		trace_test_numbers(numbers[i], fire_nested);
	memset(long_text, 'x', sizeof(long_text) - 1);
	trace_test_texts("");
	trace_test_texts("short");
	trace_test_texts("twelve bytes and more");
	trace_test_texts(long_text);
	trace_test_arrays(values, 0, bits);
	trace_test_arrays(values, 2, bits);
	trace_test_addresses(&in6);
	trace_test_wide(-1);
}

static int fire(const char *text, const struct kernel_param *parameter)
{
	void (*fire_one)(int n) = parameter->arg;
	int count, err = kstrtoint(text, 10, &count);

	for (int n = 0; !err && n < count; n++)
		fire_one(n);
	return err;
}

static const struct kernel_param_ops fire_ops = { .set = fire };
module_param_cb(ticks, &fire_ops, fire_tick, 0200);
module_param_cb(nested, &fire_ops, fire_nested, 0200);
module_param_cb(kinds, &fire_ops, fire_kinds, 0200);

MODULE_DESCRIPTION("Tracepoints for pbtrace's tests");
MODULE_LICENSE("GPL");
