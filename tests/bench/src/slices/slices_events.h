/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM slices

#if !defined(SLICES_EVENTS_H) || defined(TRACE_HEADER_MULTI_READ)
#define SLICES_EVENTS_H

#include <linux/tracepoint.h>

/* ftrace's nearest to an interned name: a pointer to a constant string, never a copy. */
DECLARE_EVENT_CLASS(slice,
		    TP_PROTO(const char *name),
		    TP_ARGS(name),
		    TP_STRUCT__entry(__field(const char *, name)),
		    TP_fast_assign(__entry->name = name;),
		    TP_printk("%s", __entry->name));

DEFINE_EVENT(slice, slice_begin, TP_PROTO(const char *name), TP_ARGS(name));
DEFINE_EVENT(slice, slice_end, TP_PROTO(const char *name), TP_ARGS(name));

#endif

#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE slices_events
#include <trace/define_trace.h>
