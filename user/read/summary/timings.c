// SPDX-License-Identifier: GPL-2.0
/* How long system calls, interrupts and block requests took. */
#include <fnmatch.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/message.h"
#include "read/summary/summary.h"
#include "read/trace/label.h"

/* So many in flight means that completions are not being recorded. */
#define REQUESTS_MAX	(1 << 16)

static __printf(4, 5) struct group *add_group(struct summary *summary, struct timing_table *table,
					      uint64_t key, const char *format, ...)
{
	struct group *group;
	va_list args;

	if (table->nr_groups > GROUPS_MAX)
		return table->groups[GROUPS_MAX];
	group = pool_alloc(&summary->pool, sizeof(*group));
	va_start(args, format);
	vsnprintf(group->name, sizeof(group->name), format, args);
	va_end(args);
	if (table->nr_groups == GROUPS_MAX)
		strcpy(group->name, "(the others)");
	table->groups = array_extend(table->groups, table->nr_groups, sizeof(group));
	table->groups[table->nr_groups++] = group;
	map_put(&table->by_key, key, group);
	return group;
}

static void rank_operation(struct timing_table *table, const struct operation *operation)
{
	size_t at = table->nr_slowest;

	table->nr_slowest += at < SLOWEST_MAX;
	for (; at && table->slowest[at - 1].duration < operation->duration; at--)
		if (at < SLOWEST_MAX)
			table->slowest[at] = table->slowest[at - 1];
	if (at < SLOWEST_MAX)
		table->slowest[at] = *operation;
}

static void complete(struct summary *summary, struct timing_table *table,
		     struct operation *operation, uint64_t time, uint64_t gap_end)
{
	if (overlaps_gap(summary, operation->time, gap_end))
		return;
	operation->duration = time - operation->time;
	durations_add(&operation->group->durations, operation->time, operation->duration);
	histogram_add(&table->histogram, operation->duration);
	rank_operation(table, operation);
}

static struct operation begin(struct summary *summary, const struct event *event,
			      struct group *group)
{
	const struct live_thread *thread = thread_of_event(summary, event);

	return (struct operation){ group, thread ? thread->row : NULL, event->time,
				   .cpu = event->cpu };
}

static void on_sys_enter(struct summary *summary, const struct event *event,
			 const struct event_use *use)
{
	struct live_thread *thread = thread_of_event(summary, event);

	if (!thread)
		return;
	thread->in_syscall = true;
	thread->syscall = event_number(event, SYSCALL_ID);
	thread->syscall_time = event->time;
}

static struct group *syscall_group(struct summary *summary, uint64_t id)
{
	struct group *group = map_get(&summary->syscalls.by_key, id);
	const char *name;

	if (group)
		return group;
	name = syscall_label(summary->reader, id);
	if (name)
		return add_group(summary, &summary->syscalls, id, "%s", name);
	if (id / SYSCALL_COMPAT == 1)
		return add_group(summary, &summary->syscalls, id, "32-bit call %d",
				 (int)(id % SYSCALL_COMPAT));
	return add_group(summary, &summary->syscalls, id, "call %lld", (long long)id);
}

static void on_sys_exit(struct summary *summary, const struct event *event,
			const struct event_use *use)
{
	struct live_thread *thread = thread_of_event(summary, event);

	if (!thread)
		return;
	if (thread->in_syscall && thread->syscall == event_number(event, SYSCALL_ID)) {
		struct operation call = { syscall_group(summary, thread->syscall), thread->row,
					  thread->syscall_time, .cpu = event->cpu };

		complete(summary, &summary->syscalls, &call, event->time, summary->gap_end);
	}
	thread->in_syscall = false;
}

static struct group *interrupt_group(struct summary *summary, const struct event *event,
				     const struct event_use *use)
{
	uint32_t number = event_number(event, use->fields.key);
	uint64_t key = (uint64_t)event->type->id << 32 | number;
	struct timing_table *table = &summary->interrupts;
	struct group *group = map_get(&table->by_key, key);
	struct text name;

	if (group)
		return group;
	if (use->level == LEVEL_SOFTIRQ)
		return add_group(summary, table, key, "softirq %s",
				 value_label(summary->reader, STYLE_SOFTIRQ, number, NULL) ?: "?");
	if (use->level == LEVEL_VECTOR)
		return add_group(summary, table, key, "%.*s",
				 (int)(strlen(event->type->name) - strlen("_entry")),
				 event->type->name);
	name = event_text(event, use->fields.name);
	return add_group(summary, table, key, "irq %u %.*s", number, (int)name.size, name.data);
}

static void on_interrupt_entry(struct summary *summary, const struct event *event,
			       const struct event_use *use)
{
	summary->cpus[event->cpu]->interrupts[use->level] =
		begin(summary, event, interrupt_group(summary, event, use));
}

static void on_interrupt_exit(struct summary *summary, const struct event *event,
			      const struct event_use *use)
{
	struct cpu_summary *cpu = summary->cpus[event->cpu];
	struct operation *interrupt = &cpu->interrupts[use->level];

	if (interrupt->group)
		complete(summary, &summary->interrupts, interrupt, event->time, cpu->gap_end);
	interrupt->group = NULL;
}

/* A slice is known by its track, and a tracepoint's request by its place on the disk. */
static uint64_t request_key(const struct event *event, const struct event_use *use)
{
	if (use->fields.key)
		return event_number(event, use->fields.key);
	return event_number(event, use->fields.sector) ^
	       event_number(event, use->fields.device) * 0x9e3779b97f4a7c15ULL;
}

static struct group *device_group(struct summary *summary, uint64_t device)
{
	struct label_buffer buffer;

	return map_get(&summary->block.by_key, device) ?:
	       add_group(summary, &summary->block, device, "%s",
			 value_label(summary->reader, STYLE_DEVICE, device, &buffer));
}

static void on_request_start(struct summary *summary, const struct event *event,
			     const struct event_use *use)
{
	struct operation *request = must(malloc(sizeof(*request)));
	uint64_t key = request_key(event, use);

	*request = begin(summary, event,
			 device_group(summary, event_number(event, use->fields.device)));
	request->sector = event_number(event, use->fields.sector);
	request->bytes = event_number(event, use->fields.bytes);
	if (summary->requests.count >= REQUESTS_MAX)
		map_clear(&summary->requests, free);
	free(map_take(&summary->requests, key));
	map_put(&summary->requests, key, request);
}

static void on_request_end(struct summary *summary, const struct event *event,
			   const struct event_use *use)
{
	struct operation *request = map_take(&summary->requests, request_key(event, use));

	if (request)
		complete(summary, &summary->block, request, event->time, summary->gap_end);
	free(request);
}

static bool is_block_slice(const struct event_type *type)
{
	return type->role == ROLE_TRACK && !strcmp(type->group, "block") &&
	       !strcmp(type->name, "slice_begin") && type_field(type, "sector");
}

static void choose(struct event_use *use, bool has_block_slices)
{
	static const struct {
		const char *group;
		const char *name;
		event_handler *handle;
		const char *key;
		int level;
	} rules[] = {
		{ "raw_syscalls", "sys_enter", on_sys_enter, "" },
		{ "raw_syscalls", "sys_exit", on_sys_exit, "" },
		{ "irq", "softirq_entry", on_interrupt_entry, "vec", LEVEL_SOFTIRQ },
		{ "irq", "softirq_exit", on_interrupt_exit, "vec", LEVEL_SOFTIRQ },
		{ "irq", "irq_handler_entry", on_interrupt_entry, "irq", LEVEL_HARDIRQ },
		{ "irq", "irq_handler_exit", on_interrupt_exit, "irq", LEVEL_HARDIRQ },
		{ "irq_vectors", "*_entry", on_interrupt_entry, "vector", LEVEL_VECTOR },
		{ "irq_vectors", "*_exit", on_interrupt_exit, "vector", LEVEL_VECTOR },
		{ "block", "block_rq_issue", on_request_start, "" },
		{ "block", "block_rq_complete", on_request_end, "" },
		{ "block", "slice_begin", on_request_start, "track_id" },
		{ "*", "slice_end", on_request_end, "track_id" },
	};
	const struct event_type *type = use->type;

	/* The slices say the same as the tracepoints, and are right when requests overlap. */
	if (has_block_slices && !fnmatch("block_rq_*", type->name, 0))
		return;
	if (!strcmp(type->name, "slice_begin") && !is_block_slice(type))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++) {
		if (fnmatch(rules[i].group, type->group, 0) ||
		    fnmatch(rules[i].name, type->name, 0))
			continue;
		use->handle = rules[i].handle;
		use->level = rules[i].level;
		use->fields.key = type_field(type, rules[i].key);
		use->fields.name = type_field(type, "name");
		use->fields.device = type_field(type, "dev");
		use->fields.sector = type_field(type, "sector");
		use->fields.bytes = type_field(type, "bytes");
	}
}

void timings_choose(const struct reader *reader, struct event_use *uses)
{
	bool has_block_slices = false;

	for (uint32_t id = 0; id < reader->schema.nr_types; id++)
		has_block_slices |= is_block_slice(uses[id].type);
	for (uint32_t id = 0; id < reader->schema.nr_types; id++)
		choose(&uses[id], has_block_slices);
}

static int compare_groups(const void *left, const void *right)
{
	const struct group *a = *(struct group *const *)left, *b = *(struct group *const *)right;

	if (a->durations.worst != b->durations.worst)
		return a->durations.worst > b->durations.worst ? -1 : 1;
	return strcmp(a->name, b->name);
}

/* Drops the groups in which nothing completed, and puts the slowest first. */
static void sort_table(struct timing_table *table)
{
	size_t kept = 0;

	for (size_t i = 0; i < table->nr_groups; i++)
		if (table->groups[i]->durations.count)
			table->groups[kept++] = table->groups[i];
	table->nr_groups = kept;
	if (kept)
		qsort(table->groups, kept, sizeof(*table->groups), compare_groups);
	map_clear(&table->by_key, NULL);
}

void timings_finish(struct summary *summary)
{
	map_clear(&summary->requests, free);
	sort_table(&summary->syscalls);
	sort_table(&summary->interrupts);
	sort_table(&summary->block);
}

void timings_free(struct summary *summary)
{
	free(summary->syscalls.groups);
	free(summary->interrupts.groups);
	free(summary->block.groups);
}
