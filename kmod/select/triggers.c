// SPDX-License-Identifier: GPL-2.0
/*
 * The conditions on which a flight recorder saves its rings:
 *
 *   { GROUP:EVENT | mark | wakeup > TIME | syscall > TIME } [ if FILTER ]
 */
#include <linux/ctype.h>
#include <linux/slab.h>

#include "core/clock.h"
#include "events/source.h"
#include "select/selection.h"
#include "select/triggers.h"

#define TRIGGERS_MAX	16
#define WATCHES_MAX	3
#define KEYS_MAX	3

/* A stamp is a time, with the bits of the pid that its index does not give. */
#define STAMP_INDEX_BITS	16
#define STAMP_PID_BITS		6

struct watch {
	struct trigger *trigger;
	struct pbt_sub *sub;
	struct pbt_field keys[KEYS_MAX];
};

struct trigger {
	struct list_head node;
	u64 threshold_ns;
	u64 *stamps;		/* when each thread began to wait */
	struct watch watches[WATCHES_MAX];
	char text[];
};

struct watch_kind {
	const char *group, *name;
	pbt_observe_t observe;
	const char *keys[KEYS_MAX];
};

static u64 key_value(const struct pbt_sub *sub, unsigned int key, const void *record)
{
	return pbt_value(&((const struct watch *)sub->data)->keys[key], record);
}

static const struct trigger *trigger_of(const struct pbt_sub *sub)
{
	return ((const struct watch *)sub->data)->trigger;
}

static u64 *stamp_of(const struct pbt_sub *sub, u32 pid)
{
	return &trigger_of(sub)->stamps[pid % BIT(STAMP_INDEX_BITS)];
}

static void start_waiting(const struct pbt_sub *sub, u32 pid)
{
	WRITE_ONCE(*stamp_of(sub, pid), pbt_now() << STAMP_PID_BITS | pid >> STAMP_INDEX_BITS);
}

/* When the wait began, if it was too long; otherwise 0. */
static u64 stop_waiting(const struct pbt_sub *sub, u32 pid)
{
	u64 stamp = READ_ONCE(*stamp_of(sub, pid)), since = stamp >> STAMP_PID_BITS;

	if (!stamp || stamp % BIT(STAMP_PID_BITS) != pid >> STAMP_INDEX_BITS)
		return 0;
	WRITE_ONCE(*stamp_of(sub, pid), 0);
	/* A wait that began before a pause may have ended in it. */
	if (since < READ_ONCE(sub->selection->pause.ns))
		return 0;
	return (s64)(pbt_now() - since) > (s64)trigger_of(sub)->threshold_ns ? since : 0;
}

static void on_waking(const struct pbt_sub *sub, const void *record)
{
	start_waiting(sub, key_value(sub, 0, record));
}

static void on_switch(const struct pbt_sub *sub, const void *record)
{
	pid_t next = key_value(sub, 0, record);
	u64 since;

	/* A thread that is woken while it still runs has not waited for a CPU. */
	if (!(key_value(sub, 2, record) & (TASK_REPORT_MAX - 1)))
		stop_waiting(sub, key_value(sub, 1, record));
	since = next ? stop_waiting(sub, next) : 0;
	if (since && pbt_scope_has_thread(sub->scope, next) &&
	    pbt_sub_wants(sub, record))
		pbt_trigger_fire(sub->selection->session, since,
				 "%s: pid %d waited %llu us for CPU %d, which %s (%d) had",
				 trigger_of(sub)->text, next, (pbt_now() - since) / NSEC_PER_USEC,
				 raw_smp_processor_id(), current->comm, current->pid);
}

static void on_sys_enter(const struct pbt_sub *sub, const void *record)
{
	start_waiting(sub, current->pid);
}

static void on_sys_exit(const struct pbt_sub *sub, const void *record)
{
	u64 since = stop_waiting(sub, current->pid);

	if (since && pbt_sub_wants(sub, record))
		pbt_trigger_fire(sub->selection->session, since,
				 "%s: %s (%d) spent %llu us in system call %lld",
				 trigger_of(sub)->text, current->comm, current->pid,
				 (pbt_now() - since) / NSEC_PER_USEC, key_value(sub, 0, record));
}

/* A new thread returns from a call that an earlier owner of its id may have entered. */
static void on_birth(const struct pbt_sub *sub, const void *record)
{
	stop_waiting(sub, key_value(sub, 0, record));
}

static void on_event(const struct pbt_sub *sub, const void *record)
{
	if (pbt_sub_wants(sub, record))
		pbt_trigger_fire(sub->selection->session, 0, "%s: in %s (%d) on CPU %d",
				 trigger_of(sub)->text, current->comm, current->pid,
				 raw_smp_processor_id());
}

/* The first takes the filter, and ends the waits, so it is attached before any begins. */
static const struct watch_kind wakeup_watches[WATCHES_MAX] = {
	{ "sched", "sched_switch", on_switch, { "next_pid", "prev_pid", "prev_state" } },
	{ "sched", "sched_waking", on_waking, { "pid" } },
	{ "sched", "sched_wakeup_new", on_waking, { "pid" } },
};

static const struct watch_kind syscall_watches[WATCHES_MAX] = {
	{ "raw_syscalls", "sys_exit", on_sys_exit, { "id" } },
	{ "task", "task_newtask", on_birth, { "pid" } },
	{ "raw_syscalls", "sys_enter", on_sys_enter },
};

static int add_watch(struct pbt_selection *selection, struct watch *watch,
		     const struct watch_kind *kind, const char *filter)
{
	struct pbt_event *event = pbt_event_get(kind->group, kind->name);
	struct pbt_sub *sub = NULL;

	/* The keys must be in place before the first event. A missing event is refused below. */
	for (unsigned int i = 0; !IS_ERR(event) && i < KEYS_MAX && kind->keys[i]; i++) {
		const struct pbt_field *key = pbt_format_field(&event->format, kind->keys[i]);

		if (key)
			watch->keys[i] = *key;
		else
			sub = ERR_PTR(pbt_refuse(selection->session, -ENODATA,
						 "this kernel's %s has no field %s", kind->name,
						 kind->keys[i]));
	}
	sub = sub ?: pbt_selection_observe(selection, kind->group, kind->name, filter,
					   kind->observe, watch);
	if (!IS_ERR(event))
		pbt_event_put(event);
	if (IS_ERR(sub))
		return PTR_ERR(sub);
	watch->sub = sub;
	return 0;
}

/* "> 20ms", with or without the spaces. */
static bool parse_threshold(const char *text, u64 *ns)
{
	static const struct {
		const char *name;
		u64 scale;
	} units[] = {
		{ "ns", 1 }, { "us", NSEC_PER_USEC }, { "ms", NSEC_PER_MSEC },
		{ "s", NSEC_PER_SEC },
	};
	const char *unit;

	text = skip_spaces(text);
	if (*text != '>' || !isdigit(*skip_spaces(text + 1)))
		return false;
	*ns = 0;
	for (unit = skip_spaces(text + 1); isdigit(*unit); unit++)
		if (check_mul_overflow(*ns, 10ULL, ns) ||
		    check_add_overflow(*ns, (u64)(*unit - '0'), ns))
			return false;
	for (unsigned int i = 0; i < ARRAY_SIZE(units); i++)
		if (!strcasecmp(skip_spaces(unit), units[i].name))
			return !check_mul_overflow(*ns, units[i].scale, ns) && *ns <= S64_MAX;
	return false;
}

/* Cuts " if FILTER" off @text, and returns the filter. */
static const char *split_filter(char *text)
{
	for (char *at = text; *at; at++) {
		if (isspace(*at) && !strncasecmp(at + 1, "if", 2) &&
		    (isspace(at[3]) || at[3] == '(')) {
			*at = '\0';
			return skip_spaces(at + 3);
		}
	}
	return "";
}

static int add_watches(struct pbt_selection *selection, struct trigger *trigger, char *text)
{
	struct watch_kind one[WATCHES_MAX] = { { PBT_MARK_GROUP, PBT_MARK_NAME, on_event } };
	const char *filter = split_filter(text);
	const struct watch_kind *kinds = one;
	bool understood = true;
	int err = 0;

	text = strim(text);
	if (strpbrk(text, ":/")) {
		one->group = strsep(&text, ":/");
		one->name = text;
	} else if (!strncasecmp(text, "wakeup", strlen("wakeup"))) {
		kinds = wakeup_watches;
		understood = parse_threshold(text + strlen("wakeup"), &trigger->threshold_ns);
	} else if (!strncasecmp(text, "syscall", strlen("syscall"))) {
		kinds = syscall_watches;
		understood = parse_threshold(text + strlen("syscall"), &trigger->threshold_ns);
	} else {
		understood = !strcasecmp(text, "mark");
	}
	if (!understood)
		return pbt_refuse(selection->session, -EINVAL,
				  "'%.64s' is not a trigger like 'wakeup > 20ms', 'syscall > 1s', 'mark' or 'GROUP:EVENT'",
				  text);
	if (kinds != one) {
		trigger->stamps = kvcalloc(BIT(STAMP_INDEX_BITS), sizeof(u64), GFP_KERNEL);
		if (!trigger->stamps)
			return -ENOMEM;
	}
	for (unsigned int i = 0; !err && i < WATCHES_MAX && kinds[i].name; i++) {
		trigger->watches[i].trigger = trigger;
		err = add_watch(selection, &trigger->watches[i], &kinds[i], i ? "" : filter);
	}
	return err;
}

static void trigger_free(struct trigger *trigger)
{
	for (unsigned int i = 0; i < WATCHES_MAX && trigger->watches[i].sub; i++)
		pbt_selection_retire(trigger->watches[i].sub);
	if (trigger->watches[0].sub)
		pbt_routes_settle();
	kvfree(trigger->stamps);
	kfree(trigger);
}

int pbt_triggers_add(struct pbt_selection *selection, char *text)
{
	struct trigger *trigger;
	unsigned int count = 0;
	int err;

	list_for_each_entry(trigger, &selection->triggers, node)
		count++;
	if (count == TRIGGERS_MAX)
		return pbt_refuse(selection->session, -ENOSPC, "a session has at most %u triggers",
				  TRIGGERS_MAX);
	trigger = kzalloc(struct_size(trigger, text, strlen(text) + 1), GFP_KERNEL);
	if (!trigger)
		return -ENOMEM;
	memcpy(trigger->text, text, strlen(text));
	err = add_watches(selection, trigger, text);
	if (err)
		trigger_free(trigger);
	else
		list_add_tail(&trigger->node, &selection->triggers);
	return err;
}

void pbt_triggers_clear(struct pbt_selection *selection)
{
	struct trigger *trigger, *next;

	list_for_each_entry_safe(trigger, next, &selection->triggers, node)
		trigger_free(trigger);
	INIT_LIST_HEAD(&selection->triggers);
}

int pbt_triggers_show(struct pbt_selection *selection, char *to, size_t size)
{
	struct trigger *trigger;
	int length = 0;

	list_for_each_entry(trigger, &selection->triggers, node)
		length += scnprintf(to + length, size - length, "%s\n", trigger->text);
	return length;
}
