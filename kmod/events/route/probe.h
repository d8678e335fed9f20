/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Makes probes from one of the kernel's event headers, by reading it again with
 * our own macros as <trace/perf.h> does. The prototype, the record and the code
 * that fills it are the kernel's; only what becomes of the record is ours.
 *
 * The file that choose-events writes defines PBT_HEADER (the header's path),
 * PBT_GROUP_INIT (the function to define)
 * and PBT_SKIP_class for each class that does not build.
 */
#include "events/route/prelude.h"
#include "events/route/inline.h"
#include "events/route/slab.h"
#include "events/write/scratch.h"

#ifndef PBT_OWN_ENCODER
#define pbt_begin	pbt_begin_ordinary
#define pbt_finish	pbt_finish_ordinary
#endif
#ifndef PBT_SHARES_ROWS
#define pbt_is_row(probe) false
#define pbt_share_row(route, probe, record) NULL
#endif

/* A trial needs the kernel's code for each class under a name, but not our encoder. */
#ifdef PBT_TRIAL
#define PBT_SLOW_LINKAGE
#define PBT_INLINE_MAX 0
#else
#define PBT_SLOW_LINKAGE static __maybe_unused
#define PBT_INLINE_MAX PBT_STACK_RECORD_MAX
#endif

#define CREATE_TRACE_POINTS
#include PBT_HEADER
#undef CREATE_TRACE_POINTS
#define TRACE_HEADER_MULTI_READ
#include "events/route/reread.h"
#include "events/route/strings.h"

#undef _RET_IP_
#define _RET_IP_ pbt_probe_caller((unsigned long)__builtin_return_address(0))

#define PBT_WHEN_0(...)
#define PBT_WHEN_1(...)		__VA_ARGS__
#define PBT_UNLESS_0(...)	__VA_ARGS__
#define PBT_UNLESS_1(...)
#define PBT_WHEN(flag)		__PASTE(PBT_WHEN_, __is_defined(flag))
#define PBT_UNLESS(flag)	__PASTE(PBT_UNLESS_, __is_defined(flag))

/* Opens a block in which the argument "s" is our view of the cache. See slab.h. */
#define PBT_SLAB_SCOPE(class)								\
	PBT_WHEN(PBT_SLAB_##class)(const struct pbt_slab pbt_view = pbt_slab_view(s);)	\
	{										\
	PBT_WHEN(PBT_SLAB_##class)(const struct pbt_slab *s __maybe_unused = &pbt_view;)

/* First the types and the table of fields, with no use yet for the events. */
#define DEFINE_EVENT(class, name, proto, args)

#include <trace/stages/stage1_struct_define.h>
#define PBT_CLASS(class, proto, args, tstruct, assign)					\
	struct pbt_record_##class { struct trace_entry ent; tstruct char __data[]; };
#include PBT_HEADER

#include <trace/stages/stage2_data_offsets.h>
#undef PBT_CLASS
#define PBT_CLASS(class, proto, args, tstruct, assign) struct pbt_offsets_##class { tstruct; };
#include PBT_HEADER

#include <trace/stages/stage3_trace_output.h>
#include <trace/stages/stage4_event_fields.h>
#undef PBT_CLASS
#define PBT_CLASS(class, proto, args, tstruct, assign)					\
	static const struct trace_event_fields pbt_fields_##class[] __maybe_unused = { tstruct {} };
#include PBT_HEADER

/* The size of a record's dynamic part. */
#include <trace/stages/stage5_get_offsets.h>
#undef PBT_CLASS
#define PBT_CLASS(class, proto, args, tstruct, assign)					\
static __always_inline unsigned int							\
pbt_measure_##class(struct pbt_offsets_##class *__data_offsets, proto)			\
{											\
	struct pbt_record_##class *entry __maybe_unused;				\
	int __data_size = 0, __item_length __maybe_unused;				\
											\
	PBT_SLAB_SCOPE(class) tstruct; }						\
	return __data_size;								\
}

#include PBT_HEADER

/* Records are zeroed first, since some events leave fields unassigned. */
#include <trace/stages/stage6_event_callback.h>
#undef PBT_CLASS
#define PBT_CLASS(class, proto, args, tstruct, assign)					\
static __always_inline void pbt_fill_##class(struct pbt_record_##class *entry,		\
					     struct pbt_offsets_##class __data_offsets, proto) \
{											\
	PBT_SLAB_SCOPE(class) tstruct { assign; } }					\
}											\
											\
static __always_inline void pbt_table_##class(const struct pbt_route *pbt_route,	\
					      unsigned int pbt_from, unsigned int pbt_to, proto) \
{											\
	struct pbt_offsets_##class pbt_offsets;						\
	size_t pbt_size = sizeof(struct pbt_record_##class) +				\
			  pbt_measure_##class(&pbt_offsets, args);			\
	void *pbt_record = pbt_scratch_get();						\
											\
	if (pbt_record && pbt_size <= PBT_SCRATCH_SIZE) {				\
		pbt_fill_##class(__builtin_memset(pbt_record, 0, pbt_size), pbt_offsets, args); \
		pbt_route_deliver(pbt_route, pbt_record, pbt_from, pbt_to);		\
	} else {									\
		pbt_route_lose(pbt_route, pbt_from, pbt_to);				\
	}										\
	pbt_scratch_put();								\
}											\
											\
/* With PBT_FUSSY in the route's address, it serves the fussy subscribers. */		\
/* Otherwise it ends the probe, serving the plain ones, or all if none is plain. */	\
PBT_SLOW_LINKAGE noinline void pbt_slow_##class(unsigned long pbt_tagged, proto)	\
{											\
	const struct pbt_route *pbt_route = (void *)(pbt_tagged & ~PBT_FUSSY);		\
	bool pbt_fussy = pbt_tagged & PBT_FUSSY;					\
	unsigned int pbt_plain = pbt_route->nr_plain;					\
											\
	pbt_table_##class(pbt_route, pbt_fussy ? pbt_plain : 0,				\
			  pbt_fussy || !pbt_plain ? pbt_route->nr_subs : pbt_plain, args); \
	if (!pbt_fussy)									\
		preempt_enable_notrace();						\
}

#undef DEFINE_EVENT
#define DEFINE_EVENT(class, name, proto, args) PBT_UNLESS(PBT_SKIP_##class)(		\
/* A tentative definition: all zero unless Perfetto knows the event. */			\
static const struct pbt_schema pbt_schema_##name;					\
											\
static __always_inline bool pbt_inline_##name(const struct pbt_route *pbt_route, proto)	\
{											\
	struct pbt_offsets_##class pbt_offsets;						\
	PBT_STACK_RECORD(class) pbt_preview, pbt_stack;					\
	struct pbt_hold pbt_hold = {};							\
											\
	if (sizeof(struct pbt_record_##class) > PBT_INLINE_MAX ||			\
	    unlikely(pbt_measure_##class(&pbt_offsets, args) > PBT_STACK_DATA_MAX))	\
		return false;								\
	pbt_hold.writer = this_cpu_read(*pbt_route->writers);				\
	if (!pbt_writer_claim(pbt_hold.writer))						\
		return false;								\
	if (pbt_is_row(PBT_PROBE(class, name)))						\
		PBT_FILL(class, pbt_preview, pbt_offsets, args);			\
	if (likely(pbt_begin(pbt_route, PBT_PROBE(class, name), &pbt_hold, &pbt_preview))) { \
		PBT_FILL(class, pbt_stack, pbt_offsets, args);				\
		if (likely(pbt_finish(pbt_route, PBT_PROBE(class, name), pbt_hold, &pbt_stack))) \
			return true;							\
	}										\
	pbt_writer_release(pbt_hold.writer);						\
	return false;									\
}											\
											\
static noinline void pbt_plain_##name(const struct pbt_route *pbt_route, proto)		\
{											\
	if (unlikely(!pbt_inline_##name(pbt_route, args)))				\
		pbt_slow_##class((unsigned long)pbt_route, args);			\
}											\
											\
static noinline void pbt_shared_##name(const struct pbt_route *pbt_route, proto)	\
{											\
	PBT_STACK_RECORD(class) pbt_stack;						\
	const struct pbt_branch *pbt_rest;						\
											\
	PBT_FILL(class, pbt_stack, (struct pbt_offsets_##class){}, args);		\
	pbt_rest = pbt_share_row(pbt_route, PBT_PROBE(class, name), &pbt_stack);	\
	/* It fills a record anew, so that the one above stays in registers. */		\
	if (unlikely(pbt_rest))								\
		pbt_table_##class(pbt_route, pbt_rest - pbt_route->to, pbt_route->nr_plain, args); \
	preempt_enable_notrace();							\
}											\
											\
static noinline void pbt_fussy_##name(const struct pbt_route *pbt_route, proto)		\
{											\
	pbt_slow_##class((unsigned long)pbt_route | PBT_FUSSY, args);			\
	if (!pbt_route->nr_plain)							\
		preempt_enable_notrace();						\
	else if (pbt_is_row(PBT_PROBE(class, name)) && pbt_route->nr_plain > 1)		\
		pbt_shared_##name(pbt_route, args);					\
	else										\
		pbt_plain_##name(pbt_route, args);					\
}											\
											\
/* It saves no register, so an event that the pid filter rejects is cheap. */		\
static void pbt_probe_##name(void *pbt_event, proto)					\
{											\
	const struct pbt_route *pbt_route;						\
											\
	preempt_disable_notrace();							\
	pbt_route = rcu_dereference_sched(((struct pbt_event *)pbt_event)->route);	\
	if (static_branch_unlikely(&pbt_routes_vary)) {					\
		if (!pbt_is_row(PBT_PROBE(class, name)) && pbt_route_rejects(pbt_route)) { \
			preempt_enable_notrace();					\
			return;								\
		}									\
		if (pbt_route->nr_subs > pbt_route->nr_plain)				\
			return pbt_fussy_##name(pbt_route, args);			\
		if (pbt_is_row(PBT_PROBE(class, name)) && pbt_route->nr_plain > 1)	\
			return pbt_shared_##name(pbt_route, args);			\
	}										\
	/* No pid filter rejects a row, so it can spare the jump. */			\
	if (!pbt_is_row(PBT_PROBE(class, name)))					\
		pbt_plain_##name(pbt_route, args);					\
	else if (unlikely(!pbt_inline_##name(pbt_route, args)))				\
		pbt_slow_##class((unsigned long)pbt_route, args);			\
})

#define PBT_FUSSY 1UL
#define PBT_PROBE(class, name)								\
	((struct pbt_probe){ { pbt_fields_##class, ARRAY_SIZE(pbt_fields_##class) - 1 }, \
			     __stringify(TRACE_SYSTEM), #name, &pbt_schema_##name,	\
			     sizeof(struct pbt_offsets_##class) })
#define PBT_STACK_RECORD(class)								\
	union {										\
		struct pbt_record_##class record;					\
		u64 words[DIV_ROUND_UP(sizeof(struct pbt_record_##class), 8) +		\
			  (sizeof(struct pbt_offsets_##class) ? PBT_STACK_DATA_MAX / 8 + 1 : 0)]; \
	}
#define PBT_FILL(class, stack, ...) \
	(pbt_zero(stack.words, sizeof(stack)), pbt_fill_##class(&stack.record, __VA_ARGS__))
#include PBT_HEADER

/* Declarations may stand between a header's events, so its table is built by statements. */
#undef PBT_CLASS
#define PBT_CLASS(class, proto, args, tstruct, assign)
#undef DEFINE_EVENT
#define DEFINE_EVENT(class, name, proto, args) PBT_UNLESS(PBT_SKIP_##class)({		\
	static struct pbt_compiled compiled = {						\
		__stringify(TRACE_SYSTEM), #name, pbt_fields_##class, pbt_probe_##name,	\
		__is_defined(PBT_SLAB_##class),						\
	};										\
											\
	pbt_compiled_add(&compiled);							\
})

void __init PBT_GROUP_INIT(void)
{
#include PBT_HEADER
}
