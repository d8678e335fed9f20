// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/command.h"
#include "common/message.h"

#define OPTIONS_MAX 32

static const struct command *running;
static struct option long_options[OPTIONS_MAX + 2] = { { "help", no_argument, NULL, 'h' } };
static char short_options[2 * OPTIONS_MAX + 4];

static __noreturn void show_help(void)
{
	printf("usage: pbtrace %s [OPTION]... %s\n\n%s.\n\n", running->name,
	       running->operands ?: "", running->summary);
	for (const struct command_option *o = running->options; o && o->name; o++) {
		int width = o->key < OPTION_LONG_ONLY ? printf("  -%c, ", o->key) :
							printf("      ");

		width += printf("--%s %s", o->name, o->value ?: "");
		printf("%*s %s\n", width < 28 ? 28 - width : 0, "", o->help);
	}
	exit(EXIT_SUCCESS);
}

int command_run(const struct command *command, int argc, char **argv)
{
	char *letters = stpcpy(short_options, command->runs_program ? "+:h" : ":h");
	struct option *next = &long_options[1];

	running = command;
	for (const struct command_option *o = command->options; o && o->name; o++) {
		*next++ = (struct option){ o->name, !!o->value, NULL, o->key };
		if (o->key >= OPTION_LONG_ONLY)
			continue;
		*letters++ = o->key;
		if (o->value)
			*letters++ = ':';
	}
	return command->run(argc, argv);
}

int next_option(int argc, char **argv)
{
	int key = getopt_long(argc, argv, short_options, long_options, NULL);

	if (key == 'h')
		show_help();
	if (key == ':')
		die_usage("%s needs a value; see 'pbtrace %s --help'", argv[optind - 1],
			  running->name);
	if (key == '?' && optopt > 0 && optopt < OPTION_LONG_ONLY)
		die_usage("bad option -%c; see 'pbtrace %s --help'", optopt, running->name);
	if (key == '?')
		die_usage("bad option %s; see 'pbtrace %s --help'", argv[optind - 1],
			  running->name);
	return key;
}

void expect_operands(int argc, char **argv, int count)
{
	if (argc - optind > count)
		die_usage("unexpected '%s'; see 'pbtrace %s --help'", argv[optind + count],
			  running->name);
	if (argc - optind < count)
		die_usage("%s needs %s; see 'pbtrace %s --help'", running->name,
			  running->operands, running->name);
}
