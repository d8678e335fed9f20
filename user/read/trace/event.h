/* SPDX-License-Identifier: GPL-2.0 */
/* An event of a trace, however the file encodes it. */
#ifndef PBTRACE_READ_EVENT_H
#define PBTRACE_READ_EVENT_H

#include <pbtrace/perfetto.h>
#include <stdint.h>

#include "read/base/text.h"

/* Perfetto's limit. Track events belong to no CPU, and some to no thread. */
#define TRACE_CPUS	1024
#define NO_CPU		TRACE_CPUS
#define NO_PID		(-1)
/* The pid of a compact scheduler event, until tasks_follow() works it out. */
#define IMPLIED_PID INT32_MIN

#define COMM_SIZE	16

/* Fields go by their protobuf numbers, which start at 1. */
#define FIELD_SLOTS	(PF_DESCRIBED_FIELDS_MAX + 1)

/* What a number stands for. */
enum field_style {
	STYLE_PLAIN,
	STYLE_HEX,
	STYLE_FIRST_LABELLED,
	STYLE_CODE = STYLE_FIRST_LABELLED,	/* may have a kernel symbol */
	STYLE_DEVICE,
	STYLE_TASK_STATE,
	STYLE_SYSCALL,
	STYLE_SOFTIRQ,
};

struct event_field {
	const char *name;	/* NULL if the event has no such field */
	enum pf_type type;
	enum field_style style;
};

/* The events whose fields the readers know by number. */
enum event_role {
	ROLE_NONE,
	ROLE_SWITCH,
	ROLE_WAKING,
	ROLE_WAKEUP,
	ROLE_BIRTH,
	ROLE_RENAME,
	ROLE_DEATH,
	ROLE_SYS_ENTER,
	ROLE_SYS_EXIT,
	ROLE_TRACK,	/* a track event; its group is its category, or else its source */
	ROLE_SAMPLE,	/* a stack; its name is its source's */
	ROLE_GAP,	/* no event: some were lost here */
	ROLE_THREAD,	/* no event: an entry of a process list */
};

enum {
	SWITCH_PREV_COMM = 1,
	SWITCH_PREV_PID,
	SWITCH_PREV_PRIO,
	SWITCH_PREV_STATE,
	SWITCH_NEXT_COMM,
	SWITCH_NEXT_PID,
	SWITCH_NEXT_PRIO,
};

enum { WAKE_COMM = 1, WAKE_PID = 2, WAKE_PRIO = 3, WAKE_TARGET_CPU = 5 };
enum { BIRTH_PID = 1, BIRTH_COMM = 2, BIRTH_CLONE_FLAGS = 3 };
enum { RENAME_PID = 1, RENAME_NEW_COMM = 3 };
enum { DEATH_PID = 2 };
/* The file repeats one field for the arguments. Here each has its own. */
enum { SYSCALL_ID = 1, SYSCALL_FIRST_ARG = 2, SYSCALL_LAST_ARG = 7 };
/* The last two are the reader's own; see stacks.h. */
enum { SAMPLE_MODE = 1, SAMPLE_STACK, SAMPLE_STACK_OFFSET, SAMPLE_STACK_SIZE };
/* The count is 0 where the file does not say. */
enum { GAP_COUNT = 1, GAP_DURATION };
enum { THREAD_TID = 1, THREAD_TGID, THREAD_PPID, THREAD_NAME };

struct event_type {
	const char *group;
	const char *name;
	const char *source;	/* of a track event in one of pbtrace's traces; otherwise empty */
	uint32_t number;	/* of its payload in an FtraceEvent */
	uint32_t id;		/* counts from 0, for the commands' own tables */
	enum event_role role;
	bool defined;
	bool occurs;
	struct event_field fields[FIELD_SLOTS];
};

struct field_value {
	uint64_t number;	/* sign-extended; a float's bits; or the size of @text */
	const char *text;	/* NULL for a number */
};

struct task {
	char comm[COMM_SIZE];	/* empty if unknown */
	int32_t tgid;		/* 0 if unknown */
};

struct event {
	uint64_t time;
	uint32_t cpu;
	int32_t pid;
	const struct task *task;
	const struct event_type *type;
	uint32_t present;	/* a bit for each of @values */
	struct field_value values[FIELD_SLOTS];
};

#define for_each_field(number, mask) \
	for (uint32_t left = (mask), number; left && (number = __builtin_ctz(left), 1); \
	     left &= left - 1)

static inline bool field_is_text(const struct event_field *field)
{
	return field->type == PF_TYPE_STRING || field->type == PF_TYPE_BYTES;
}

static inline bool field_is_real(const struct event_field *field)
{
	return field->type == PF_TYPE_DOUBLE || field->type == PF_TYPE_FLOAT;
}

static inline bool field_is_signed(const struct event_field *field)
{
	return field->type == PF_TYPE_INT32 || field->type == PF_TYPE_INT64 ||
	       field->type == PF_TYPE_SINT64;
}

static inline bool event_has(const struct event *event, unsigned int field)
{
	return event->present >> field & 1;
}

/* A field that is absent, as field 0 always is, reads as 0 or as empty. */
static inline uint64_t event_number(const struct event *event, unsigned int field)
{
	return event_has(event, field) ? event->values[field].number : 0;
}

static inline struct text event_text(const struct event *event, unsigned int field)
{
	const struct field_value *value = &event->values[field];

	if (!event_has(event, field) || !value->text)
		return text_of("");
	return (struct text){ value->text, value->number };
}

static inline void event_set_number(struct event *event, unsigned int field, uint64_t number)
{
	event->values[field] = (struct field_value){ number };
	event->present |= 1U << field;
}

static inline void event_set_text(struct event *event, unsigned int field, struct text text)
{
	event->values[field] = (struct field_value){ text.size, text.data };
	event->present |= 1U << field;
}

#endif
