// SPDX-License-Identifier: GPL-2.0
#include <event-parse.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tracefs.h>
#include <unistd.h>

#include "common/command.h"
#include "common/message.h"
#include "record/catalog.h"
#include "record/module.h"
#include "record/session.h"

#define EVENTS_PATH SESSIONS_PATH "/" DEFAULT_SESSION "/events"

static const struct command_option option_table[] = {
	{ "names", 'n', NULL, "print only the names" },
	{}
};

static void print_fields(const struct entry *entry)
{
	char *format = tracefs_event_file_read(NULL, entry->group, entry->name, "format", NULL);
	char *print = format ? strstr(format, "\nprint fmt:") : NULL;
	struct tep_handle *tep = must(tep_alloc());
	struct tep_event *event = NULL;

	/* The fields come first, and the rest is slow to parse and of no use here. */
	if (print)
		tep_parse_format(tep, &event, format, print + 1 - format, entry->group);
	for (struct tep_format_field *f = event ? event->format.fields : NULL; f; f = f->next)
		printf("%s%s %s", f == event->format.fields ? "  " : ", ", f->type, f->name);
	tep_free(tep);
	free(format);
}

static void print_description(const struct entry *entry)
{
	char *path = format_text(EVENTS_PATH "/%s/description", entry->name);
	char *text = read_text(path), safe[ESCAPED_MAX(PBTRACE_VALUE_MAX) + 1] = "";

	if (text)
		*escape(safe, text, strnlen(text, PBTRACE_VALUE_MAX)) = '\0';
	printf("  %s", safe);
	free(text);
	free(path);
}

/* Only compiled events have a folder. */
static const char *route_of(const struct entry *entry)
{
	char *path = format_text(EVENTS_PATH "/%s/%s", entry->group, entry->name);
	bool compiled = entry->kind == ENTRY_SYSCALL || !access(path, F_OK);

	free(path);
	return entry->kind == ENTRY_SOURCE ? "source" : compiled ? "compiled" : "general";
}

static void print_entry(const struct entry *entry, bool names_only)
{
	int width = printf("%s%s%s", entry->group, *entry->group ? ":" : "", entry->name);

	if (!names_only) {
		printf("%*s %-8s", width < 40 ? 40 - width : 0, "", route_of(entry));
		if (entry->kind == ENTRY_SOURCE)
			print_description(entry);
		else if (entry->kind == ENTRY_EVENT)
			print_fields(entry);
	}
	putchar('\n');
}

static int list(int argc, char **argv)
{
	bool names_only = false;
	struct catalog catalog;
	const char *obstacle;
	int fd;

	while (next_option(argc, argv) >= 0)
		names_only = true;
	obstacle = names_only ? NULL : module_open(&fd, true);
	if (obstacle)
		die("%s", obstacle);
	tep_set_loglevel(TEP_LOG_NONE);
	catalog_load(&catalog);

	for (size_t i = 0; optind == argc && i < catalog.count; i++)
		if (catalog.entries[i].kind != ENTRY_SYSCALL || names_only)
			print_entry(&catalog.entries[i], names_only);
	for (int i = optind; i < argc; i++) {
		for (char *word, *rest = argv[i]; (word = strtok_r(rest, ", \t\r\n", &rest));) {
			size_t *found, count = catalog_find(&catalog, word, false, &found);

			for (size_t j = 0; j < count; j++)
				print_entry(&catalog.entries[found[j]], names_only);
			free(found);
		}
	}
	return EXIT_SUCCESS;
}

COMMAND(list, .operands = "[EVENTS]...", .options = option_table, .run = list,
	.summary = "Show the events and data sources, with their routes and fields");
