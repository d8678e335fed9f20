/* SPDX-License-Identifier: GPL-2.0 */
/* Which events a report shows. */
#ifndef PBTRACE_READ_SELECTION_H
#define PBTRACE_READ_SELECTION_H

#include "read/trace/reader.h"

struct moment {
	uint64_t time;
	bool relative;	/* to the trace's first event */
};

struct selection {
	struct pool pool;
	char **patterns;
	size_t nr_patterns;
	struct map pids;
	bool some_cpus;
	bool cpus[TRACE_CPUS + 1];
	struct moment from;
	struct moment to;
	bool *types;	/* by id */
};

/* Each takes an option's text, and dies if that is no good. */
void selection_add_events(struct selection *selection, const char *list);
void selection_add_pids(struct selection *selection, const char *list);
void selection_add_cpus(struct selection *selection, const char *list);
struct moment parse_moment(const char *option, const char *text);

/* Applies the options to a scanned trace. Says why, and fails, if they can show nothing. */
bool selection_resolve(struct selection *selection, const struct reader *reader);

bool selection_has(const struct selection *selection, const struct event *event);
void selection_free(struct selection *selection);

#endif
