// SPDX-License-Identifier: GPL-2.0
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/command.h"
#include "common/message.h"
#include "record/module.h"
#include "record/session.h"

/* Prints nothing for a file that is empty, says @unless, or has gone with its session. */
static void print_file(const char *folder, const char *file, const char *label, const char *unless)
{
	char *path = format_text("%s/%s", folder, file), *text = read_text(path);
	char *rest = text && strcmp(text, unless) ? text : NULL, *line;
	char safe[ESCAPED_MAX(PBTRACE_VALUE_MAX) + 1];

	while ((line = strsep(&rest, "\n"))) {
		*escape(safe, line, strnlen(line, PBTRACE_VALUE_MAX)) = '\0';
		if (*line)
			printf("  %-12s %s\n", line == text ? label : "", safe);
	}
	free(text);
	free(path);
}

static void print_session(const char *folder)
{
	static const struct {
		const char *file, *label, *unless;
	} rows[] = {
		{ "enable", "enabled", "" }, { "owner", "reader pid", "0" }, { "mode", "mode", "" },
		{ "buffer_kb", "KiB per CPU", "" }, { "stats/events", "events", "" },
		{ "stats/lost", "lost", "" }, { "stats/overwritten", "overwritten", "0" },
		{ "pids", "pids", "" }, { "cgroup", "cgroup", "" }, { "cpus", "CPUs", "" },
		{ "set_event", "records", "" }, { "set_filter", "filters", "" },
		{ "triggers", "triggers", "" }, { "error", "last error", "" },
	};

	printf("session %s\n", basename(folder));
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		print_file(folder, rows[i].file, rows[i].label, rows[i].unless);
}

static int status(int argc, char **argv)
{
	struct session session;
	const char *obstacle;
	glob_t folders;

	next_option(argc, argv);
	expect_operands(argc, argv, 0);
	obstacle = module_open(&session.fd, false);
	if (obstacle)
		die("%s", obstacle);
	/* This is where a module of another version shows. */
	session_open(&session, DEFAULT_SESSION, 0);
	if (glob(SESSIONS_PATH "/*", 0, NULL, &folders))
		die("cannot list %s; is sysfs mounted?", SESSIONS_PATH);
	for (size_t i = 0; i < folders.gl_pathc; i++)
		print_session(folders.gl_pathv[i]);
	globfree(&folders);
	return EXIT_SUCCESS;
}

COMMAND(status, .run = status, .summary = "Show the sessions, or why tracing cannot start");
