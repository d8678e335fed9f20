// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/message.h"
#include "common/units.h"
#include "record/catalog.h"
#include "record/choice.h"

#define SEPARATORS	", \t\r\n"
#define PICKS_MAX	65536
#define SYSCALLS_MAX	1024

static const char *const default_events[] = {
	"sched_switch", "sched_waking", "sched_wakeup_new", "sched_process_fork",
	"sched_process_exec", "sched_process_exit", "irq_handler_*", "softirq_entry",
	"softirq_exit", "cpu_idle", "cpu_frequency", "workqueue_execute_*",
};

/* What was asked of one entry of the catalog. */
struct pick {
	bool chosen;
	bool named;		/* alone, so that failing to attach it is an error */
	bool stacks;
	unsigned int list;	/* the last -e that matched it, from 1 */
	char *config, *filter;
};

struct choice {
	struct session *session;
	struct catalog catalog;
	struct pick *picks;
	unsigned int nr_lists;
};

static char *full_name(const struct entry *entry)
{
	return format_text("%s%s%s", entry->group, *entry->group ? ":" : "", entry->name);
}

static void append(char **list, const char *separator, const char *item)
{
	char *old = *list;

	*list = format_text("%s%s%s", old ?: "", old ? separator : "", item);
	free(old);
}

static void pick_word(struct choice *choice, char *word, bool optional)
{
	bool chosen = *word != '!';
	char *config = word + !chosen, *pattern = strsep(&config, "=");
	size_t *found, count = catalog_find(&choice->catalog, pattern, optional, &found);

	if (choice->catalog.count > PICKS_MAX)
		die_usage("more than %d events", PICKS_MAX);
	for (size_t i = 0; i < count; i++) {
		const struct entry *entry = &choice->catalog.entries[found[i]];
		struct pick *pick = &choice->picks[found[i]];

		if (config && entry->kind != ENTRY_SOURCE)
			die_usage("only a data source takes '=%s'; to filter %s, use -f",
				  config, pattern);
		pick->chosen = chosen;
		pick->named |= count == 1;
		pick->list = choice->nr_lists;
		pick->config = config ? must(strdup(config)) : pick->config;
	}
	free(found);
}

static void pick_list(struct choice *choice, const char *list, bool optional)
{
	char *copy = must(strdup(list)), *rest = copy, *word;

	if (!list[strspn(list, SEPARATORS)])
		die_usage("-e needs events, such as sched,irq; 'pbtrace list' shows them");
	choice->nr_lists++;
	while (rest) {
		rest += strspn(rest, SEPARATORS);
		/* A source's configuration may have spaces. */
		word = strsep(&rest, rest[strcspn(rest, "=" SEPARATORS)] == '=' ? "," : SEPARATORS);
		if (*word)
			pick_word(choice, word, optional);
	}
	free(copy);
}

static int try_filter(struct choice *choice, size_t index, const char *filter)
{
	char *name = full_name(&choice->catalog.entries[index]);
	char *setting = format_text("%s %s", name, filter);
	int err = session_try_set(choice->session, "set_filter", setting);

	free(setting);
	free(name);
	return err;
}

/*
 * False if the event lacks a field. Filters on one event must all pass; this one
 * is asked only where @condition holds, if there is one.
 */
static bool add_filter(struct choice *choice, size_t index, const char *filter,
		       const char *condition)
{
	struct pick *pick = &choice->picks[index];
	/* Alone at first, so that an error's position is in what was typed. */
	int err = try_filter(choice, index, filter);
	char *term;

	if (err == ENODATA)
		return false;
	if (err)
		die_usage("%s", session_error(choice->session));
	term = condition ? format_text("(!(%s) || %s)", condition, filter) :
			   format_text("(%s)", filter);
	append(&pick->filter, " && ", term);
	if ((condition || strcmp(pick->filter, term)) && try_filter(choice, index, pick->filter))
		die_usage("the filters and system calls are too many together: %s",
			  session_error(choice->session));
	free(term);
	return true;
}

static bool is_raw_syscall(const struct choice *choice, size_t index)
{
	return !strcmp(choice->catalog.entries[index].group, "raw_syscalls");
}

/* A test for the calls that one -e, or any if @list is 0, chose or left out. NULL for none. */
static char *syscall_test(const struct choice *choice, unsigned int list, bool chosen)
{
	bool wanted[SYSCALLS_MAX + 1] = {};
	char *test = NULL, range[64];

	for (size_t i = 0; i < choice->catalog.count; i++) {
		const struct entry *entry = &choice->catalog.entries[i];
		const struct pick *pick = &choice->picks[i];

		if (entry->kind == ENTRY_SYSCALL && entry->syscall < SYSCALLS_MAX && pick->list &&
		    pick->chosen == chosen && (!list || pick->list == list))
			wanted[entry->syscall] = true;
	}
	for (int first = 0, last; first < SYSCALLS_MAX; first = last + 1) {
		for (last = first; wanted[first] && wanted[last + 1];)
			last++;
		snprintf(range, sizeof(range), first == last ? "id==%d" : "id>=%d&&id<=%d", first,
			 last);
		if (wanted[first])
			append(&test, "||", range);
	}
	return test;
}

static bool is_filterable(const struct choice *choice, size_t index, unsigned int list)
{
	enum entry_kind kind = choice->catalog.entries[index].kind;

	return choice->picks[index].chosen && (!list || choice->picks[index].list == list) &&
	       (kind == ENTRY_EVENT || kind == ENTRY_PROBE);
}

/* Of one -e, or of all if @list is 0. The CPU lanes keep their switches unless only those fit. */
static void filter_list(struct choice *choice, unsigned int list, const char *filter)
{
	size_t applied = 0, tried = 0, switches = SIZE_MAX;
	char *calls = syscall_test(choice, list, true);

	if (!filter[strspn(filter, SEPARATORS)])
		die_usage("-f needs a test, such as 'bytes_req > 4096'");
	for (size_t i = 0; i < choice->catalog.count; i++) {
		bool whole = is_filterable(choice, i, list);

		if (!whole && !(calls && is_raw_syscall(choice, i)))
			continue;
		tried++;
		if (!strcmp(choice->catalog.entries[i].name, "sched_switch"))
			switches = i;
		else
			applied += add_filter(choice, i, filter, whole ? NULL : calls);
	}
	free(calls);
	if (!tried)
		die_usage("-f '%s' follows no kernel event that it could apply to", filter);
	if (!applied && (switches == SIZE_MAX || !add_filter(choice, switches, filter, NULL)))
		die_usage("%s ('pbtrace list EVENT' shows the fields)",
			  session_error(choice->session));
}

/* Calls that were chosen, or left out, by name are raw_syscalls under a filter. */
static void filter_syscalls(struct choice *choice)
{
	char *chosen = syscall_test(choice, 0, true), *unwanted = syscall_test(choice, 0, false);
	char *all_but = unwanted ? format_text("!(%s)", unwanted) : NULL;

	for (size_t i = 0; i < choice->catalog.count; i++) {
		struct pick *pick = &choice->picks[i];
		const char *test = pick->chosen ? all_but : chosen;

		if (!test || !is_raw_syscall(choice, i))
			continue;
		if (try_filter(choice, i, test))
			die_usage("too many system calls by name; -e raw_syscalls takes all");
		add_filter(choice, i, test, NULL);
		pick->chosen = true;
	}
	free(all_but);
	free(unwanted);
	free(chosen);
}

static char *enable_picks(struct choice *choice)
{
	char *unattached = NULL;
	size_t enabled = 0;

	for (size_t i = 0; i < choice->catalog.count; i++) {
		const struct entry *entry = &choice->catalog.entries[i];
		struct pick *pick = &choice->picks[i];
		char *name;
		int err;

		if (!pick->chosen || entry->kind == ENTRY_SYSCALL)
			continue;
		name = full_name(entry);
		if (pick->config)
			append(&name, "=", pick->config);
		err = session_try_set(choice->session, "set_event", name);
		if (err && (pick->named || err == ENOMEM))
			die("%s", session_error(choice->session));
		if (err)
			append(&unattached, ", ", name);
		pick->chosen = !err;
		enabled += !err;
		free(name);
	}
	if (!enabled)
		die("%s", unattached ? session_error(choice->session) :
				       "no event is left to record");
	return unattached;
}

/* Of one -e, or of all if @list is 0. */
static void pick_stacks(struct choice *choice, unsigned int list)
{
	char *calls = syscall_test(choice, list, true);
	size_t picked = 0;

	for (size_t i = 0; i < choice->catalog.count; i++) {
		bool applies = is_filterable(choice, i, list) ||
			       (calls && is_raw_syscall(choice, i));

		choice->picks[i].stacks |= applies;
		picked += applies;
	}
	free(calls);
	if (!picked)
		die_usage("--stacks follows no kernel event that it could apply to");
}

/* The source names only events that are on, so it comes after them. */
static void enable_stacks(struct choice *choice)
{
	char *setting = NULL;
	bool all = true;

	for (size_t i = 0; i < choice->catalog.count; i++) {
		char *name;

		if (!is_filterable(choice, i, 0))
			continue;
		all &= choice->picks[i].stacks;
		if (!choice->picks[i].stacks)
			continue;
		name = full_name(&choice->catalog.entries[i]);
		if (!setting)
			append(&setting, "", "stacks=");
		append(&setting, " ", name);
		free(name);
	}
	/* The bare name also covers events that are turned on later, so it is a last resort. */
	if (setting)
		session_set(choice->session, "set_event",
			    all && strlen(setting) >= PBTRACE_VALUE_MAX ? "stacks" : setting);
	free(setting);
}

static char *full_trigger(struct choice *choice, char *condition)
{
	size_t *found, count, length;
	char *limit = strchr(condition, '>'), *name;

	if (limit)
		return format_text("%.*s> %" PRIu64 "ns", (int)(limit - condition), condition,
				   parse_time_ns("--trigger", limit + 1));
	length = strlen(condition);
	while (length && strchr(SEPARATORS, condition[length - 1]))
		condition[--length] = '\0';
	if (!strcasecmp(condition, "mark") || !strcasecmp(condition, "wakeup") ||
	    !strcasecmp(condition, "syscall"))
		return must(strdup(condition));
	count = catalog_find(&choice->catalog, condition, false, &found);
	if (count > 1)
		die_usage("--trigger: '%s' matches %zu events; name one", condition, count);
	name = full_name(&choice->catalog.entries[*found]);
	free(found);
	return name;
}

/* The kernel takes an event's full name, and whole numbers of a few units. */
static void add_trigger(struct choice *choice, const char *text)
{
	char *condition = must(strdup(text + strspn(text, SEPARATORS)));
	char *filter = strcasestr(condition, " if "), *full;

	if (session_try_set(choice->session, "triggers", *condition ? text : "''")) {
		if (filter)
			*filter = '\0';
		full = full_trigger(choice, condition);
		if (filter)
			append(&full, " ", filter + 1);
		if (session_try_set(choice->session, "triggers", full))
			die_usage("%s", session_error(choice->session));
		free(full);
	}
	free(condition);
}

char *choose(struct session *session, const struct request *requests, size_t count)
{
	struct choice choice = { session, .picks = must(calloc(PICKS_MAX, sizeof(struct pick))) };
	const struct request *end = requests + count;
	char *unattached;

	catalog_load(&choice.catalog);
	for (const struct request *r = requests; r < end; r++) {
		if (r->kind == REQUEST_EVENTS)
			pick_list(&choice, r->text, false);
		else if (r->kind == REQUEST_FILTER && choice.nr_lists)
			filter_list(&choice, choice.nr_lists, r->text);
		else if (r->kind == REQUEST_STACKS && choice.nr_lists)
			pick_stacks(&choice, choice.nr_lists);
	}
	if (!choice.nr_lists)
		for (size_t i = 0; i < ARRAY_SIZE(default_events); i++)
			pick_list(&choice, default_events[i], true);
	for (const struct request *r = requests; r < end && r->kind != REQUEST_EVENTS; r++) {
		if (r->kind == REQUEST_FILTER)
			filter_list(&choice, 0, r->text);
		else if (r->kind == REQUEST_STACKS)
			pick_stacks(&choice, 0);
	}
	filter_syscalls(&choice);
	for (const struct request *r = requests; r < end; r++)
		if (r->kind == REQUEST_TRIGGER)
			add_trigger(&choice, r->text);

	unattached = enable_picks(&choice);
	enable_stacks(&choice);
	free(choice.picks);
	return unattached;
}
