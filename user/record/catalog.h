/* SPDX-License-Identifier: GPL-2.0 */
/* All that can be recorded, and finding it by the names that people type. */
#ifndef PBTRACE_CATALOG_H
#define PBTRACE_CATALOG_H

#include <stdbool.h>
#include <stddef.h>

enum entry_kind {
	ENTRY_EVENT,
	ENTRY_SOURCE,	/* its group is empty */
	ENTRY_SYSCALL,	/* "syscall:NAME": raw_syscalls, for that call alone */
	ENTRY_PROBE,	/* "kprobe:FUNCTION", made on demand */
};

struct entry {
	enum entry_kind kind;
	const char *group, *name;
	int syscall;
};

struct catalog {
	struct entry *entries;
	size_t count, capacity;
};

void catalog_load(struct catalog *catalog);

/*
 * Returns how many entries @pattern matches, with their indexes in *@found, to be freed.
 * Dies with the nearest names if there is none, unless @optional.
 */
size_t catalog_find(struct catalog *catalog, const char *pattern, bool optional, size_t **found);

#endif
