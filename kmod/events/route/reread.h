/* SPDX-License-Identifier: GPL-2.0 */
/* Reduces every macro that declares events to two: PBT_CLASS and DEFINE_EVENT. */
#undef DECLARE_EVENT_CLASS
#undef DECLARE_EVENT_SYSCALL_CLASS
#undef DEFINE_EVENT
#undef DEFINE_EVENT_CONDITION
#undef DEFINE_EVENT_FN
#undef DEFINE_EVENT_PRINT
#undef TRACE_EVENT
#undef TRACE_EVENT_CONDITION
#undef TRACE_EVENT_FN
#undef TRACE_EVENT_FN_COND
#undef TRACE_EVENT_SYSCALL

#define DECLARE_EVENT_CLASS(class, proto, args, tstruct, assign, ...)			\
	PBT_UNLESS(PBT_SKIP_##class)(PBT_CLASS(class, PARAMS(proto), PARAMS(args),	\
					       PARAMS(tstruct), PARAMS(assign)))
#define DECLARE_EVENT_SYSCALL_CLASS DECLARE_EVENT_CLASS

/* The tracepoint itself tests the condition and calls the registration functions. */
#define DEFINE_EVENT_FN(class, name, proto, args, ...) \
	DEFINE_EVENT(class, name, PARAMS(proto), PARAMS(args))
#define DEFINE_EVENT_CONDITION DEFINE_EVENT_FN
#define DEFINE_EVENT_PRINT DEFINE_EVENT_FN

#define TRACE_EVENT(name, proto, args, tstruct, assign, ...)				\
	DECLARE_EVENT_CLASS(name, PARAMS(proto), PARAMS(args), PARAMS(tstruct), PARAMS(assign)); \
	DEFINE_EVENT(name, name, PARAMS(proto), PARAMS(args))
#define TRACE_EVENT_CONDITION(name, proto, args, condition, tstruct, assign, ...) \
	TRACE_EVENT(name, PARAMS(proto), PARAMS(args), PARAMS(tstruct), PARAMS(assign))
#define TRACE_EVENT_FN TRACE_EVENT
#define TRACE_EVENT_FN_COND TRACE_EVENT_CONDITION
#define TRACE_EVENT_SYSCALL TRACE_EVENT

/* These declare no event. */
#undef DECLARE_TRACE
#undef DECLARE_TRACE_CONDITION
#undef DECLARE_EVENT_CLASS_NOP
#undef DEFINE_EVENT_NOP
#undef TRACE_EVENT_NOP
#define DECLARE_TRACE(...)
#define DECLARE_TRACE_CONDITION(...)
#define DECLARE_EVENT_CLASS_NOP(...)
#define DEFINE_EVENT_NOP(...)
#define TRACE_EVENT_NOP(...)
