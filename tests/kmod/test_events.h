/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM test_events

#if !defined(TEST_EVENTS_H) || defined(TRACE_HEADER_MULTI_READ)
#define TEST_EVENTS_H

#include <linux/in6.h>
#include <linux/tracepoint.h>
#include <linux/uuid.h>

#define TEST_TEN(each, tens)								\
	each(tens##0) each(tens##1) each(tens##2) each(tens##3) each(tens##4)		\
	each(tens##5) each(tens##6) each(tens##7) each(tens##8) each(tens##9)
#define TEST_FORTY(each) TEST_TEN(each, 1) TEST_TEN(each, 2) TEST_TEN(each, 3) TEST_TEN(each, 4)
#define TEST_DECLARE(n)	__field(int, f##n)
#define TEST_ASSIGN(n)	(__entry->f##n = sign * (n)),

TRACE_EVENT(test_tick, TP_PROTO(int n), TP_ARGS(n),
	    TP_STRUCT__entry(__field(int, n)),
	    TP_fast_assign(__entry->n = n;),
	    TP_printk("n=%d", __entry->n));

/* Fires a tick while its own record is being filled, which perf takes for recursion. */
TRACE_EVENT(test_outer, TP_PROTO(int n), TP_ARGS(n),
	    TP_STRUCT__entry(__field(int, n)),
	    TP_fast_assign(__entry->n = n; trace_test_tick(n);),
	    TP_printk("n=%d", __entry->n));

TRACE_EVENT(test_numbers, TP_PROTO(s64 value, void *code), TP_ARGS(value, code),
	    TP_STRUCT__entry(__field(s8, s8) __field(u8, u8) __field(s16, s16) __field(u16, u16)
			     __field(s32, s32) __field(u32, u32) __field(s64, s64) __field(u64, u64)
			     __field(bool, truth) __field(void *, pointer) __field(void *, function)
			     __field(dev_t, dev)),
	    TP_fast_assign(__entry->s8 = value; __entry->u8 = value;
			   __entry->s16 = value; __entry->u16 = value;
			   __entry->s32 = value; __entry->u32 = value;
			   __entry->s64 = value; __entry->u64 = value;
			   __entry->truth = value; __entry->pointer = (void *)value;
			   __entry->function = code; __entry->dev = MKDEV(259, 70000);),
	    TP_printk("s64=%lld", __entry->s64));

TRACE_EVENT(test_texts, TP_PROTO(const char *text), TP_ARGS(text),
	    TP_STRUCT__entry(__array(char, fixed, 12)
			     __dynamic_array(char, dynamic, strlen(text) + 1)
			     __rel_dynamic_array(char, relative, strlen(text) + 1)
			     __field(const char *, pointed) __field(const char *, null)),
	    TP_fast_assign(memcpy_and_pad(__entry->fixed, 12, text, strlen(text), 0);
			   memcpy(__get_dynamic_array(dynamic), text, strlen(text) + 1);
			   memcpy(__get_rel_dynamic_array(relative), text, strlen(text) + 1);
			   __entry->pointed = text; __entry->null = NULL;),
	    TP_printk("%s", __get_str(dynamic)));

TRACE_EVENT(test_arrays, TP_PROTO(const s32 *values, int count, const unsigned long *bits),
	    TP_ARGS(values, count, bits),
	    TP_STRUCT__entry(__array(s32, signeds, 3) __array(u32, unsigneds, 3)
			     __array(u8, bytes, 5) __field_struct(uuid_t, whole)
			     __dynamic_array(int, ints, count)
			     __dynamic_array(u16, halves, 2 * count)
			     __bitmask(bits, 128) __bitmask(cpus, 64)),
	    TP_fast_assign(memcpy(__entry->signeds, values, 12);
			   memcpy(__entry->unsigneds, values, 12);
			   memcpy(__entry->bytes, values, 5); memcpy(&__entry->whole, values, 16);
			   memcpy(__get_dynamic_array(ints), values, 4 * count);
			   memcpy(__get_dynamic_array(halves), values, 4 * count);
			   __assign_bitmask(bits, bits, 128); __assign_bitmask(cpus, bits, 64);),
	    TP_printk("%d", __entry->signeds[0]));

TRACE_EVENT(test_addresses, TP_PROTO(const struct sockaddr_in6 *in6), TP_ARGS(in6),
	    TP_STRUCT__entry(__array(u8, saddr, 4) __array(u8, daddr_v6, 16)
			     __array(u8, gw4, 4) __array(u8, lladdr, 32)
			     __sockaddr(addr, sizeof(*in6))),
	    TP_fast_assign(memcpy(__entry->saddr, &in6->sin6_addr, 4);
			   memcpy(__entry->daddr_v6, &in6->sin6_addr, 16);
			   memcpy(__entry->gw4, &in6->sin6_addr, 4);
			   memcpy_and_pad(__entry->lladdr, 32, in6, 6, 0);
			   __assign_sockaddr(addr, in6, sizeof(*in6));),
	    TP_printk("%pI4", __entry->saddr));

TRACE_EVENT(test_wide, TP_PROTO(int sign), TP_ARGS(sign),
	    TP_STRUCT__entry(TEST_FORTY(TEST_DECLARE) __array(char, last, 4)),
	    TP_fast_assign(TEST_FORTY(TEST_ASSIGN) memcpy(__entry->last, "end", 4);),
	    TP_printk("%d", __entry->f10));

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
/* Kbuild hides the usual spelling, for the sake of the compiled probes. */
#include <linux/../trace/define_trace.h>
