/* SPDX-License-Identifier: GPL-2.0 */
/*
 * pbtrace data sources: how a module writes to the trace.
 *
 * A source has one instance in each session that enables it. An instance has
 * one writer for each CPU and nesting level, so whoever holds a writer needs
 * no lock. Most sources need only pbtrace_register() and the track event
 * macros at the end. Documentation/data-sources.md is the guide.
 */
#ifndef _PBTRACE_SOURCE_H
#define _PBTRACE_SOURCE_H

#include <linux/cache.h>
#include <linux/jump_label.h>
#include <linux/mutex.h>
#include <linux/sizes.h>
#include <linux/string.h>

DECLARE_STATIC_KEY_TRUE(pbtrace_fast_pdep);
#define pb_cpu_has_pdep() static_branch_likely(&pbtrace_fast_pdep)

#include <pbtrace/abi.h>
#include <pbtrace/encode.h>
#include <pbtrace/perfetto.h>

/* The most that one event may write: a 1 MiB packet, and definitions beside it. */
#define PBTRACE_EVENT_MAX	(SZ_1M + SZ_4K)
#define PBTRACE_RESERVE_MAX	128
/* How long a postponed stop or flush is awaited, and the longest stall. */
#define PBTRACE_POSTPONE_MS	1000
#define PBTRACE_STALL_MS	200

struct pbtrace_writer;

/**
 * struct pbtrace_instance - a source in one session
 * @source: the source
 * @context: the source's own
 * @config: what the user gave, or an empty string
 * @slot: below PBTRACE_SESSIONS_MAX, and unique among the source's instances
 */
struct pbtrace_instance {
	struct pbtrace_source *source;
	void *context;
	const char *config;
	unsigned int slot;
};

/**
 * struct pbtrace_source - a producer of packets. All but @name is optional.
 * @name: lower-case letters, digits and underscores
 * @description: one line, shown by "pbtrace list"
 * @state_size: bytes of zeroed pbtrace_state() in each writer
 * @intern_slots: how many interned keys a writer remembers; a power of two, 256 if 0
 * @setup: a session enabled the source. An error refuses that; see pbtrace_refuse().
 * @start: its trace points now record. Follows @setup or @stop.
 * @flush: a reader wants what the source has held back. May pbtrace_postpone().
 * @stop: its trace points are about to stop recording. May pbtrace_postpone().
 * @destroy: the last call. Cancel here whatever could still use the instance.
 * @create_state: a CPU got a writer. May sleep, but runs under the CPU hotplug lock.
 * @delete_state: undoes @create_state
 * @create_incremental: the writer begins a part of the trace that a reader may see
 *	without what came before. Forget what was defined. May write 4 KiB of packets.
 * @delete_incremental: that part has ended. May not write.
 *
 * The last two run in any context, and the others in a task. None may register
 * or unregister a source.
 */
struct pbtrace_source {
	const char *name;
	const char *description;
	size_t state_size;
	unsigned int intern_slots;

	int (*setup)(struct pbtrace_instance *instance);
	void (*start)(struct pbtrace_instance *instance);
	void (*flush)(struct pbtrace_instance *instance);
	void (*stop)(struct pbtrace_instance *instance);
	void (*destroy)(struct pbtrace_instance *instance);
	int (*create_state)(struct pbtrace_writer *w);
	void (*delete_state)(struct pbtrace_writer *w);
	void (*create_incremental)(struct pbtrace_writer *w);
	void (*delete_incremental)(struct pbtrace_writer *w);

	/* private: */
	struct static_key_false enabled;
	unsigned long running;
	struct pbtrace_instance __rcu *instances[PBTRACE_SESSIONS_MAX];
	struct mutex lock;	/* keeps @instances from changing */
	struct list_head node;
	char *current_description;
};

/* The initial value of the static branch must be known to the compiler. */
#define DEFINE_PBTRACE_SOURCE(variable, ...) \
	struct pbtrace_source variable = { .enabled = STATIC_KEY_FALSE_INIT, __VA_ARGS__ }

int pbtrace_register(struct pbtrace_source *source);
void pbtrace_unregister(struct pbtrace_source *source);
int pbtrace_set_description(struct pbtrace_source *source, const char *description);

__printf(3, 4)
int pbtrace_refuse(struct pbtrace_instance *instance, int error, const char *format, ...);
unsigned int pbtrace_postpone(struct pbtrace_instance *instance);
void pbtrace_complete(struct pbtrace_instance *instance, unsigned int ticket);
struct pbtrace_instance *pbtrace_lock_instance(struct pbtrace_source *source, unsigned int slot);
void pbtrace_unlock_instance(struct pbtrace_instance *instance);
int pbtrace_define(struct pbtrace_instance *instance, const void *packets, size_t size);
__printf(3, 4)
void pbtrace_trigger(struct pbtrace_instance *instance, u64 since_ns, const char *format, ...);
u64 pbtrace_now(void);

/* Trace points */

typedef void (*pbtrace_flushed_t)(void *data, bool published);

/**
 * struct pbtrace_writer - an instance's stream on one CPU
 * @instance: the instance
 * @cpu: the CPU
 * @level: how many of the instance's events this one has interrupted
 * @sequence: its trusted_packet_sequence_id
 */
struct pbtrace_writer {
	/* private: what every event touches, in one cache line */
	u8 *pos;
	u8 *limit;
	u64 events;
	unsigned long origin;		/* pos, less the bytes written by this event */
	unsigned int wanted;		/* room to find before an event starts */
	bool busy;
	bool unfinished;		/* the event's end has more to do than count it */
	bool failed;
	bool owes_packets;		/* a flush must give it a chunk even if it has none */
	struct pbtrace_writer *nested;
	/* public: */
	struct pbtrace_instance *instance;
	u16 cpu;
	u16 level;
	u32 sequence;
	/* private: */
	struct pbt_interned *interned;
	unsigned int intern_mask, nr_interned;
	u64 last_iid;
	size_t pinned;			/* the end of the event's last reservation */
	u8 *event_start;
	struct pbt_ring *ring;
	struct pbt_chunk *first, *event_chunk, *last;
	u64 published_events;
	pbtrace_flushed_t flushed;
	void *flushed_data;
	u8 sink[PBTRACE_RESERVE_MAX + PB_SLACK];
	u8 state[] ____cacheline_aligned;
};

static inline void *pbtrace_state(struct pbtrace_writer *w)
{
	return w->state;
}

/* One static branch. */
#define pbtrace_enabled(source) static_branch_unlikely(&(source)->enabled)

struct pbtrace_cursor {
	struct pbtrace_source *source;
	size_t stall_for;
	unsigned int slot;
	struct pbtrace_writer *writer;
};

struct pbtrace_writer *__pbtrace_next(struct pbtrace_cursor *cursor);
void __pbtrace_leave(struct pbtrace_writer *w);

static __always_inline void __pbtrace_break(struct pbtrace_cursor *cursor)
{
	if (cursor->writer)
		__pbtrace_leave(cursor->writer);
}

#define __pbtrace_for_each(src, w, size)						\
	for (bool __on = true; __on && pbtrace_enabled(src); __on = false)		\
		for (struct pbtrace_cursor __cursor					\
		     __attribute__((__cleanup__(__pbtrace_break))) = { src, size };	\
		     (w = __pbtrace_next(&__cursor));)

/**
 * pbtrace_for_each - write one event to each session that records a source
 * @source: the source
 * @w: a struct pbtrace_writer pointer, set for each turn
 *
 * What one turn writes reaches the trace whole, or is dropped whole and counted
 * as lost. break, return and goto may leave the loop.
 *
 * Context: Any, NMI included. The body runs with preemption disabled.
 */
#define pbtrace_for_each(source, w) __pbtrace_for_each(source, w, 0)

/**
 * pbtrace_for_each_stalling - as pbtrace_for_each(), but first wait for room
 * @source: the source
 * @w: a struct pbtrace_writer pointer, set for each turn
 * @size: about how many bytes a turn writes
 *
 * Waits up to PBTRACE_STALL_MS for each session, unless nobody drains it or its
 * reader has not moved since the last wait failed.
 *
 * Context: May sleep. The body still runs with preemption disabled.
 */
#define pbtrace_for_each_stalling(source, w, size) __pbtrace_for_each(source, w, (size) ?: 1)

void pbtrace_flush(struct pbtrace_writer *w, pbtrace_flushed_t flushed, void *data);

/* The stream. After a failure these store into a sink, so callers check nothing. */

void __pbtrace_grow(struct pbtrace_writer *w);
void pbtrace_write(struct pbtrace_writer *w, const void *data, size_t size);

static __always_inline u8 *__pbtrace_room(struct pbtrace_writer *w, size_t size)
{
	if (unlikely(w->pos + size > w->limit))
		__pbtrace_grow(w);
	return w->pos;
}

/* Bytes written so far in this turn of pbtrace_for_each(). */
static inline size_t pbtrace_written(const struct pbtrace_writer *w)
{
	return (unsigned long)w->pos - w->origin;
}

/* Up to PBTRACE_RESERVE_MAX contiguous zeroed bytes, to fill before the turn ends. */
u8 *pbtrace_reserve(struct pbtrace_writer *w, size_t size);

/* A bare varint, such as an element of a packed field. */
static inline void pbtrace_varint(struct pbtrace_writer *w, u64 value)
{
	w->pos = pb_put_varint_quick(__pbtrace_room(w, PB_VARINT_MAX), value);
}

static __always_inline void pbtrace_uint(struct pbtrace_writer *w, u32 field, u64 value)
{
	w->pos = pb_put_uint_quick(__pbtrace_room(w, PB_FIELD_MAX), field, value);
}

static __always_inline void pbtrace_sint(struct pbtrace_writer *w, u32 field, s64 value)
{
	pbtrace_uint(w, field, pb_zigzag(value));
}

static __always_inline void pbtrace_fixed32(struct pbtrace_writer *w, u32 field, u32 value)
{
	w->pos = pb_put_fixed32(__pbtrace_room(w, PB_FIELD_MAX), field, value);
}

static __always_inline void pbtrace_fixed64(struct pbtrace_writer *w, u32 field, u64 value)
{
	w->pos = pb_put_fixed64(__pbtrace_room(w, PB_FIELD_MAX), field, value);
}

void pbtrace_bytes(struct pbtrace_writer *w, u32 field, const void *data, size_t size);

static inline void pbtrace_string(struct pbtrace_writer *w, u32 field, const char *text)
{
	pbtrace_bytes(w, field, text, strlen(text));
}

struct pbtrace_message {
	u8 *body;
	size_t start;
};

/* Opens a nested message or packed field whose size is not known yet. */
static __always_inline struct pbtrace_message pbtrace_begin(struct pbtrace_writer *w, u32 field)
{
	w->pos = pb_open(__pbtrace_room(w, PB_FIELD_MAX), field, PB_SIZE_MAX);
	return (struct pbtrace_message){ w->pos, pbtrace_written(w) };
}

/* Opens a TracePacket on the writer's sequence. */
struct pbtrace_message pbtrace_begin_packet(struct pbtrace_writer *w);
/* Closes either. A short one gives back size bytes, unless it holds a reservation. */
void pbtrace_end(struct pbtrace_writer *w, struct pbtrace_message message);

/* Interning. Call these between packets; an id holds until the turn ends. */

typedef void (*pbtrace_define_t)(struct pbtrace_writer *w, const void *data);

u64 pbtrace_intern(struct pbtrace_writer *w, u32 table, u64 key, pbtrace_define_t define,
		   const void *data);
u64 pbtrace_intern_literal(struct pbtrace_writer *w, u32 table, const char *text);
u64 pbtrace_intern_text(struct pbtrace_writer *w, u32 table, const char *text);
u64 pbtrace_hash(const void *data, size_t size);

/* Track events */

enum pbtrace_track_kind {
	PBTRACE_ON_THREAD,
	PBTRACE_ON_CPU,
	PBTRACE_ON_MACHINE,
};

/**
 * struct pbtrace_track - a row of the timeline, told apart by all these members
 * @kind: what it belongs to
 * @name: compared by address, so use one object; the source's name if NULL
 * @id: makes several tracks of one name
 * @tid: for PBTRACE_ON_THREAD, a thread other than the current one
 * @tgid: that thread's process
 */
struct pbtrace_track {
	enum pbtrace_track_kind kind;
	const char *name;
	u64 id;
	pid_t tid, tgid;
};

/* In an interrupt or the idle task, the thread's track is the CPU's. */
#define PBTRACE_THREAD		(&(const struct pbtrace_track){ PBTRACE_ON_THREAD })
#define PBTRACE_CPU		(&(const struct pbtrace_track){ PBTRACE_ON_CPU })
#define PBTRACE_TRACK(name, id)	(&(const struct pbtrace_track){ PBTRACE_ON_MACHINE, name, id })

struct pbtrace_arg {
	const char *name;	/* NULL for what belongs to the event itself */
	u32 field;
	u64 value;
};

#define PBTRACE_ARGS_MAX	8

/* Arguments. Each name is a string that never changes. */
#define PBTRACE_BOOL(name, value)	{ name, PF_ARG_BOOL, !!(value) }
#define PBTRACE_UINT(name, value)	{ name, PF_ARG_UINT, value }
#define PBTRACE_INT(name, value)	{ name, PF_ARG_INT, (s64)(value) }
#define PBTRACE_DOUBLE(name, bits)	{ name, PF_ARG_DOUBLE, bits }
#define PBTRACE_POINTER(name, value)	{ name, PF_ARG_POINTER, (unsigned long)(value) }
#define PBTRACE_STRING(name, text)	{ name, PF_ARG_STRING, (unsigned long)(text) }
/* An arrow runs through the slices that name one id, up to the one that ends it. */
#define PBTRACE_FLOW(id)		{ NULL, PF_TRACK_EVENT_FLOW, id }
#define PBTRACE_FLOW_END(id)		{ NULL, PF_TRACK_EVENT_FLOW_END, id }
#define PBTRACE_CATEGORY(text)		{ NULL, PF_TRACK_EVENT_CATEGORY, (unsigned long)(text) }

struct pbtrace_track_event {
	enum pf_track_event_type type;
	unsigned int nr_args;
	const struct pbtrace_track *track;
	const char *name;
	const struct pbtrace_arg *args;
};

void pbtrace_write_track_event(struct pbtrace_writer *w, const struct pbtrace_track_event *event,
			       u64 ns);
void __pbtrace_track_event(struct pbtrace_source *source, const struct pbtrace_track_event *event);

#define __pbtrace_emit(source, type, track, name, ...)					\
do {											\
	if (pbtrace_enabled(source)) {							\
		const struct pbtrace_arg __args[] = { __VA_ARGS__ };			\
		const unsigned int __count = sizeof(__args) / sizeof(struct pbtrace_arg); \
											\
		static_assert(sizeof(__args) <= PBTRACE_ARGS_MAX * sizeof(struct pbtrace_arg)); \
		__pbtrace_track_event(source, &(const struct pbtrace_track_event){	\
			type, __count, track, name, __args });				\
	}										\
} while (0)

/*
 * Usable in any context. @name is a string that never changes; it is interned
 * by address. Nothing but @source is evaluated while the source is off.
 */
#define pbtrace_slice_begin(source, track, name, ...) \
	__pbtrace_emit(source, PF_SLICE_BEGIN, track, name, ##__VA_ARGS__)
#define pbtrace_slice_end(source, track, ...) \
	__pbtrace_emit(source, PF_SLICE_END, track, NULL, ##__VA_ARGS__)
#define pbtrace_instant(source, track, name, ...) \
	__pbtrace_emit(source, PF_INSTANT, track, name, ##__VA_ARGS__)
#define pbtrace_counter(source, track, value) \
	__pbtrace_emit(source, PF_COUNTER, track, NULL, { NULL, PF_TRACK_EVENT_COUNTER, value })

#endif /* _PBTRACE_SOURCE_H */
