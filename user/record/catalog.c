// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <fnmatch.h>
#include <glob.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <tracefs.h>

#include "common/message.h"
#include "record/catalog.h"
#include "record/session.h"

#define NAME_LENGTH_MAX	128
#define SUGGESTIONS	3

static void add(struct catalog *catalog, struct entry entry)
{
	if (catalog->count == catalog->capacity) {
		catalog->capacity = 2 * catalog->capacity + 1024;
		catalog->entries = must(reallocarray(catalog->entries, catalog->capacity,
						     sizeof(entry)));
	}
	catalog->entries[catalog->count++] = entry;
}

void catalog_load(struct catalog *catalog)
{
	static const struct entry syscalls[] = {
#define SYSCALL(name) { ENTRY_SYSCALL, "syscall", #name, __NR_##name },
#include "syscall_names.h"
	};
	char *list = tracefs_instance_file_read(NULL, "available_events", NULL), *line;
	glob_t sources;

	*catalog = (struct catalog){};
	if (!list)
		die("cannot list events (%m); that needs root, and tracefs on /sys/kernel/tracing");
	while ((line = strsep(&list, "\n"))) {
		char *group = strsep(&line, ":");

		/* The module's own kprobes go by the function's name. */
		if (line && (strcmp(group, "kprobes") || fnmatch("pbtrace_*", line, 0)))
			add(catalog, (struct entry){ ENTRY_EVENT, group, line });
	}
	if (!glob(SESSIONS_PATH "/" DEFAULT_SESSION "/events/*/description", 0, NULL, &sources))
		for (size_t i = 0; i < sources.gl_pathc; i++)
			add(catalog, (struct entry){
				ENTRY_SOURCE, "", basename(dirname(sources.gl_pathv[i]))
			});
	for (size_t i = 0; i < ARRAY_SIZE(syscalls); i++)
		add(catalog, syscalls[i]);
}

static bool matches(const char *glob, const char *text)
{
	return strpbrk(glob, "*?[") ? !fnmatch(glob, text, FNM_CASEFOLD) : !strcasecmp(glob, text);
}

/* @name is NULL for a single word. Only its own name selects a source or "syscall". */
static bool entry_matches(const struct entry *entry, const char *group, const char *name)
{
	if (entry->kind == ENTRY_SOURCE)
		return !strcasecmp(group, entry->name) && (!name || !strcmp(name, "*"));
	if (entry->kind != ENTRY_EVENT)
		return name && !strcasecmp(group, entry->group) && matches(name, entry->name);
	if (!name)
		return matches(group, entry->group) || matches(group, entry->name);
	return matches(group, entry->group) && matches(name, entry->name);
}

/* Levenshtein's. */
static size_t distance(const char *a, const char *b)
{
	size_t row[NAME_LENGTH_MAX + 1], length = strnlen(b, NAME_LENGTH_MAX);

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			size_t best = diagonal + (tolower(*a) != tolower(b[j - 1]));

			diagonal = row[j];
			if (row[j] + 1 < best)
				best = row[j] + 1;
			row[j] = row[j - 1] + 1 < best ? row[j - 1] + 1 : best;
		}
	}
	return row[length];
}

struct suggestion {
	size_t distance;
	char text[2 * NAME_LENGTH_MAX];
};

static void suggest(struct suggestion *best, size_t far, const char *group, const char *name)
{
	struct suggestion new = { far };

	snprintf(new.text, sizeof(new.text), "%s%s%s", group, *group && *name ? ":" : "", name);
	for (int i = 0; i < SUGGESTIONS && strcmp(best[i].text, new.text); i++) {
		struct suggestion old = best[i];

		if (!old.text[0] || new.distance < old.distance) {
			best[i] = new;
			new = old;
		}
	}
}

static __noreturn void die_unknown(const struct catalog *catalog, const char *pattern,
				   const char *group, const char *name)
{
	struct suggestion best[SUGGESTIONS] = {};

	for (const struct entry *e = catalog->entries; e < catalog->entries + catalog->count; e++) {
		/* The right name in the wrong group is the likeliest slip. */
		bool elsewhere = name && !matches(group, e->group);

		suggest(best, 2 * distance(name ?: group, e->name) + elsewhere, e->group, e->name);
		if (e->kind == ENTRY_EVENT && (!name || !strcmp(name, "*")))
			suggest(best, 2 * distance(group, e->group), e->group, "");
	}
	die_usage("no event matches '%s'; the nearest are %s, %s and %s ('pbtrace list' shows all)",
		  pattern, best[0].text, best[1].text, best[2].text);
}

static size_t collect(const struct catalog *catalog, const char *group, const char *name,
		      size_t *found)
{
	size_t count = 0;

	for (size_t i = 0; i < catalog->count; i++)
		if (entry_matches(&catalog->entries[i], group, name))
			found[count++] = i;
	return count;
}

size_t catalog_find(struct catalog *catalog, const char *pattern, bool optional, size_t **found)
{
	char *copy = must(strndup(pattern, NAME_LENGTH_MAX)), *rest = copy;
	const char *group = strsep(&rest, ":/"), *name = rest && !*rest ? "*" : rest;
	size_t count;

	if (name && !*group)
		group = "*";
	*found = must(calloc(catalog->count + 1, sizeof(**found)));
	count = collect(catalog, group, name, *found);
	if (!count && name && (!strcasecmp(group, "kprobe") || !strcasecmp(group, "kretprobe"))) {
		(*found)[count++] = catalog->count;
		add(catalog, (struct entry){
			ENTRY_PROBE, strcasecmp(group, "kprobe") ? "kretprobe" : "kprobe",
			must(strdup(name))
		});
	}
	if (!count && !optional)
		die_unknown(catalog, pattern, group, name);
	free(copy);
	return count;
}
