// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/command.h"
#include "common/message.h"

#define for_each_command(c) \
	for (const struct command *const *c = __start_pbtrace_commands; \
	     c < __stop_pbtrace_commands; c++)

static int show_commands(FILE *to)
{
	fputs("usage: pbtrace COMMAND [OPTION]...\n\n", to);
	for_each_command(c)
		fprintf(to, "  %-9s %s\n", (*c)->name, (*c)->summary);
	fputs("\n'pbtrace COMMAND --help' lists its options.\n", to);
	return to == stdout ? EXIT_SUCCESS : EXIT_USAGE;
}

static int run(int argc, char **argv)
{
	if (argc < 2)
		return show_commands(stderr);
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help"))
		return show_commands(stdout);
	if (!strcmp(argv[1], "--version")) {
		puts("pbtrace " PBTRACE_VERSION);
		return EXIT_SUCCESS;
	}
	for_each_command(c)
		if (!strcasecmp(argv[1], (*c)->name))
			return command_run(*c, argc - 1, argv + 1);
	die_usage("no command '%s'; see 'pbtrace --help'", argv[1]);
}

int main(int argc, char **argv)
{
	int status = run(argc, argv);

	if (fflush(stdout) || ferror(stdout))
		die("cannot write to standard output: %m");
	return status;
}
