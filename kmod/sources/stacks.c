// SPDX-License-Identifier: GPL-2.0
/* A kernel stack beside each event that the session records, or beside some of them. */
#include <linux/glob.h>
#include <linux/kallsyms.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/string_helpers.h>

#include "core/clock.h"
#include "core/stream.h"
#include "events/route/general.h"
#include "sources/sources.h"
#include "sources/stack.h"

#define FULL_NAME_MAX	256
#define VERDICT_BITS	7

struct stacks {
	struct pbt_profile profile;
	struct list_head watches;
	char *globs;		/* in lower case, each ended by a NUL; then an empty one */
};

struct watch {
	struct list_head node;
	struct stacks *stacks;
	struct pbt_sub *recorder, *observer;
	unsigned long label;	/* the event's name, as the outermost frame */
};

struct stacks_state {
	struct pbt_stack stack;
	struct verdict {
		unsigned long frame;
		bool delivers;
	} verdicts[BIT(VERDICT_BITS)];
	char name[KSYM_SYMBOL_LEN];
};

/* How events reach a tracer. A trampoline has no name, and shows as a number. */
static bool name_delivers(const char *name)
{
	static const char *const prefixes[] = {
		"__traceiter_", "__do_trace_", "perf_trace_", "do_perf_trace_", "perf_tp_event",
		"perf_swevent_", "perf_syscall_", "__perf_event_overflow", "perf_event_overflow",
		"ftrace_", "0x",
		/* A kprobe's way, where we cannot start from its registers. */
		"kprobe_", "kretprobe_", "aggr_pre_handler", "el1h_64_sync", "el1_brk64",
		"do_el1_brk64", "el1_dbg", "do_debug_exception", "brk_handler", "call_break_hook",
	};

	for (unsigned int i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (strstarts(name, prefixes[i]))
			return true;
	return false;
}

static bool frame_delivers(struct stacks_state *state, unsigned long frame)
{
	struct verdict *verdict = &state->verdicts[hash_long(frame, VERDICT_BITS)];

	if (within_module(frame, THIS_MODULE))
		return true;
	if (verdict->frame != frame) {
		sprint_symbol_no_offset(state->name, frame);
		*verdict = (struct verdict){ frame, name_delivers(state->name) };
	}
	return verdict->delivers;
}

static void take_stack(struct stacks_state *state, const struct pbt_event *event)
{
	struct pt_regs *regs = pbt_kprobe_regs(event);
	struct pbt_stack *stack = &state->stack;

	/* No unwinder gets through the trampoline of an optimized kprobe. */
	if (IS_ENABLED(CONFIG_X86) && regs) {
		struct pt_regs before = *regs;

		/* They are as after an int3, which may be past a one-byte push that never ran. */
		instruction_pointer_set(&before, instruction_pointer(regs) - 1);
		pbt_stack_take_interrupted(stack, &before);
		return;
	}
	pbt_stack_take_here(stack);
	while (stack->first < stack->end && frame_delivers(state, stack->frames[stack->first]))
		stack->first++;
}

static void write_stack(struct pbtrace_writer *w, const struct watch *watch)
{
	struct stacks_state *state = pbtrace_state(w);
	struct pbt_stack *stack = &state->stack;

	take_stack(state, watch->recorder->event);
	pbt_stack_push(stack, watch->label);
	pbt_stack_write(w, &watch->stacks->profile, stack, PF_MODE_KERNEL, pbt_now());
}

static void on_event(const struct pbt_sub *sub, const void *record)
{
	const struct watch *watch = sub->data;
	const struct pbt_selection *selection = watch->stacks->profile.selection;
	struct pbt_instance *instance = pbt_recording(&pbt_stacks_source, selection);
	struct pbtrace_writer *w;

	/* Every switch is recorded, for the sake of the CPU lanes. Not so every stack. */
	if (!instance || !pbt_sub_wants(watch->recorder, record) ||
	    (sub->event->is_switch && !pbt_wants_thread(selection, current->pid)))
		return;
	w = pbt_stream_enter(instance);
	if (w) {
		write_stack(w, watch);
		pbt_stream_leave(w);
	}
}

#define for_each_glob(glob, stacks) \
	for (const char *glob = (stacks)->globs; *glob; glob += strlen(glob) + 1)

static char *full_name(const struct pbt_sub *sub, char *name)
{
	snprintf(name, FULL_NAME_MAX, "%s:%s", sub->event->format.group, sub->event->format.name);
	return name;
}

/* GROUP:EVENT, GROUP or EVENT. */
static bool glob_names(const char *glob, const struct pbt_sub *sub)
{
	char lower[FULL_NAME_MAX], *name = lower;

	string_lower(lower, full_name(sub, lower));
	if (strchr(glob, ':'))
		return glob_match(glob, lower);
	return glob_match(glob, strsep(&name, ":")) || (name && glob_match(glob, name));
}

static bool needs_watch(struct stacks *stacks, const struct pbt_sub *sub)
{
	struct watch *watch;

	if (!pbt_sub_chosen_by_user(sub))
		return false;
	list_for_each_entry(watch, &stacks->watches, node)
		if (watch->recorder == sub)
			return false;
	for_each_glob(glob, stacks)
		if (glob_names(glob, sub))
			return true;
	return !*stacks->globs;
}

static int add_watch(struct stacks *stacks, struct pbt_sub *recorder)
{
	const struct pbt_format *format = &recorder->event->format;
	char name[FULL_NAME_MAX];
	long label = pbt_profile_label(&stacks->profile, full_name(recorder, name));
	struct watch *watch = label < 0 ? NULL : kmalloc(sizeof(*watch), GFP_KERNEL);
	struct pbt_sub *observer;

	if (!watch)
		return label < 0 ? label : -ENOMEM;
	*watch = (struct watch){ .stacks = stacks, .recorder = recorder, .label = label };
	observer = pbt_selection_observe(recorder->selection, format->group, format->name, "",
					 on_event, watch);
	if (IS_ERR(observer)) {
		kfree(watch);
		return PTR_ERR(observer);
	}
	watch->observer = observer;
	list_add(&watch->node, &stacks->watches);
	return 0;
}

/* Of events that are no longer recorded; or all. */
static void remove_watches(struct stacks *stacks, bool all)
{
	struct watch *watch, *next;
	LIST_HEAD(removed);

	list_for_each_entry_safe(watch, next, &stacks->watches, node) {
		if (all || !pbt_sub_chosen_by_user(watch->recorder)) {
			pbt_selection_retire(watch->observer);
			list_move(&watch->node, &removed);
		}
	}
	if (!list_empty(&removed))
		pbt_routes_settle();
	list_for_each_entry_safe(watch, next, &removed, node)
		kfree(watch);
}

int pbt_stacks_follow(struct pbt_selection *selection)
{
	struct pbt_instance *instance = pbt_instance_find(selection->session, &pbt_stacks_source);
	struct stacks *stacks;
	struct pbt_sub *sub;
	int err = 0;

	if (!instance)
		return 0;
	stacks = instance->public.context;
	remove_watches(stacks, false);
	list_for_each_entry(sub, &selection->subs, in_selection)
		if (!err && needs_watch(stacks, sub))
			err = add_watch(stacks, sub);
	return err;
}

static char *split_globs(const char *config)
{
	char *globs = kzalloc(strlen(config) + 2, GFP_KERNEL), *to = globs;

	for (; globs && *config; config++) {
		if (!strchr(PBT_SEPARATORS, *config))
			*to++ = *config == '/' ? ':' : tolower(*config);
		else if (to > globs && to[-1])
			to++;
	}
	return globs;
}

static int check_globs(struct pbtrace_instance *instance, const struct stacks *stacks)
{
	for_each_glob(glob, stacks) {
		struct pbt_sub *sub;
		bool found = false;

		list_for_each_entry(sub, &pbt_selection_of(instance)->subs, in_selection)
			found = found || (pbt_sub_chosen_by_user(sub) && glob_names(glob, sub));
		if (!found)
			return pbtrace_refuse(instance, -ENOENT,
					      "'%.64s' is none of the events that are on; choose it first",
					      glob);
	}
	return 0;
}

static void stacks_free(struct stacks *stacks)
{
	kfree(stacks->globs);
	kfree(stacks);
}

static int stacks_setup(struct pbtrace_instance *instance)
{
	struct stacks *stacks = kzalloc(sizeof(*stacks), GFP_KERNEL);
	int err = -ENOMEM;

	if (!stacks)
		return err;
	INIT_LIST_HEAD(&stacks->watches);
	stacks->globs = split_globs(instance->config);
	if (stacks->globs)
		err = check_globs(instance, stacks) ?:
		      pbt_profile_init(&stacks->profile, instance, 0);
	if (err)
		stacks_free(stacks);
	else
		instance->context = stacks;
	return err;
}

static void stacks_destroy(struct pbtrace_instance *instance)
{
	struct stacks *stacks = instance->context;

	remove_watches(stacks, true);
	pbt_profile_destroy(&stacks->profile);
	stacks_free(stacks);
}

struct pbtrace_source pbt_stacks_source = {
	.enabled	= STATIC_KEY_FALSE_INIT,
	.name		= "stacks",
	.description	= "A kernel stack with each recorded event; stacks=EVENTS narrows that",
	.state_size	= sizeof(struct stacks_state),
	.intern_slots	= PBT_STACK_INTERN_SLOTS,
	.setup		= stacks_setup,
	.destroy	= stacks_destroy,
	.create_state	= pbt_stack_create_state,
};
