// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <pbtrace/perfetto_stacks.h>
#include <stdlib.h>

#include "common/message.h"
#include "common/units.h"
#include "read/report/selection.h"

#define SEPARATORS ", \t\r\n"

static void add_each(struct selection *selection, const char *option, const char *list,
		     void (*add)(struct selection *selection, char *item))
{
	const char *next = list + strspn(list, SEPARATORS);

	if (!*next)
		die_usage("%s: the list is empty", option);
	while (*next) {
		struct text item = { next, strcspn(next, SEPARATORS) };

		add(selection, pool_name(&selection->pool, item));
		next += item.size + strspn(next + item.size, SEPARATORS);
	}
}

static void add_pattern(struct selection *selection, char *pattern)
{
	selection->patterns = array_extend(selection->patterns, selection->nr_patterns,
					   sizeof(pattern));
	selection->patterns[selection->nr_patterns++] = pattern;
}

static void add_pid(struct selection *selection, char *pid)
{
	map_put(&selection->pids, parse_count("--pid", pid, 0, INT32_MAX), pid);
}

static void add_cpu_range(struct selection *selection, char *range)
{
	char *dash = strchr(range + 1, '-');
	uint64_t first, last;

	if (dash)
		*dash = '\0';
	first = parse_count("--cpu", range, 0, TRACE_CPUS - 1);
	last = dash ? parse_count("--cpu", dash + 1, first, TRACE_CPUS - 1) : first;
	while (first <= last)
		selection->cpus[first++] = true;
	selection->some_cpus = true;
}

void selection_add_events(struct selection *selection, const char *list)
{
	add_each(selection, "--events", list, add_pattern);
}

void selection_add_pids(struct selection *selection, const char *list)
{
	add_each(selection, "--pid", list, add_pid);
}

void selection_add_cpus(struct selection *selection, const char *list)
{
	add_each(selection, "--cpu", list, add_cpu_range);
}

struct moment parse_moment(const char *option, const char *text)
{
	const char *start = text + strspn(text, " \t");
	bool relative = *start == '+';

	return (struct moment){ parse_time_ns(option, start + relative), relative };
}

static bool glob_matches(const char *glob, const char *name)
{
	return !fnmatch(glob, name, FNM_CASEFOLD);
}

/* What else makes `record -e` take these events, besides their group, source or name. */
static const char *other_name(const struct event_type *type)
{
	if (type->number == PF_EVENT_BLOCKED_REASON)
		return "blocked";
	return strcmp(type->source, "block_requests") ? type->group : "block";
}

static bool group_matches(const char *glob, const struct event_type *type)
{
	return glob_matches(glob, type->group) || glob_matches(glob, type->source) ||
	       glob_matches(glob, other_name(type));
}

static bool pattern_matches(char *pattern, const struct event_type *type)
{
	char *mark = strpbrk(pattern, ":/"), kept;
	bool matches;

	if (!mark)
		return glob_matches(pattern, type->name) || group_matches(pattern, type);
	kept = *mark;
	*mark = '\0';
	/* Perfetto's recorder does not always say what group an event is from. */
	matches = (!*pattern || group_matches(pattern, type) ||
		   (!*type->group && !strpbrk(mark + 1, "*?") && mark[1])) &&
		  (!mark[1] || glob_matches(mark + 1, type->name));
	*mark = kept;
	return matches;
}

static bool select_types(struct selection *selection, const struct reader *reader, char *pattern)
{
	bool found = false;

	for (uint32_t id = 0; id < reader->schema.nr_types; id++) {
		const struct event_type *type = reader->schema.types[id];

		if (type->occurs && type->role != ROLE_THREAD && pattern_matches(pattern, type)) {
			selection->types[id] = true;
			found = true;
		}
	}
	if (!found)
		notice("no event in %s matches '%s'; 'pbtrace summary' lists them",
		       reader->input.name, pattern);
	return found;
}

static void resolve_moment(struct moment *moment, const struct reader *reader)
{
	if (moment->relative)
		moment->time += reader->info.first_time;
}

bool selection_resolve(struct selection *selection, const struct reader *reader)
{
	bool found = !selection->nr_patterns;

	selection->types = pool_alloc(&selection->pool, reader->schema.nr_types * sizeof(bool));
	for (uint32_t id = 0; found && id < reader->schema.nr_types; id++)
		selection->types[id] = reader->schema.types[id]->role != ROLE_THREAD;
	for (size_t i = 0; i < selection->nr_patterns; i++)
		found |= select_types(selection, reader, selection->patterns[i]);

	resolve_moment(&selection->from, reader);
	resolve_moment(&selection->to, reader);
	if (selection->to.time < selection->from.time) {
		notice("--to comes before --from");
		return false;
	}
	if (selection->to.time < reader->info.first_time && reader->info.first_time < TIME_MAX) {
		notice("--to comes before the first event, at %.6f; write +2s to count from there",
		       (double)reader->info.first_time / NSEC_PER_SEC);
		return false;
	}
	return found;
}

/* As with ftrace's pid filter, a thread's events include its being woken and switched to. */
static bool concerns_pids(const struct map *pids, const struct event *event)
{
	if (map_get(pids, event->pid) || (event->task->tgid && map_get(pids, event->task->tgid)))
		return true;
	if (event->type->role == ROLE_SWITCH)
		return map_get(pids, event_number(event, SWITCH_NEXT_PID));
	if (event->type->role == ROLE_WAKING || event->type->role == ROLE_WAKEUP)
		return map_get(pids, event_number(event, WAKE_PID));
	return false;
}

bool selection_has(const struct selection *selection, const struct event *event)
{
	if (selection->some_cpus && !selection->cpus[event->cpu])
		return false;
	/* Any event of any thread may be among those lost. */
	if (event->type->role == ROLE_GAP)
		return event->time + event_number(event, GAP_DURATION) >= selection->from.time;
	return event->time >= selection->from.time && selection->types[event->type->id] &&
	       (!selection->pids.count || concerns_pids(&selection->pids, event));
}

void selection_free(struct selection *selection)
{
	map_clear(&selection->pids, NULL);
	pool_free(&selection->pool);
	free(selection->patterns);
}
