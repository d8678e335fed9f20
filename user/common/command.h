/* SPDX-License-Identifier: GPL-2.0 */
/* The tool's commands and their options. */
#ifndef PBTRACE_COMMAND_H
#define PBTRACE_COMMAND_H

#include <getopt.h>
#include <stdbool.h>

/* Keys from here up belong to options that have no short form. */
#define OPTION_LONG_ONLY 256

struct command_option {
	const char *name;
	int key;
	const char *value;	/* its name in the help; NULL for a flag */
	const char *help;
};

struct command {
	const char *name;
	const char *operands;
	const char *summary;
	const struct command_option *options;	/* ends with an empty entry */
	bool runs_program;			/* options end at the first operand */
	int (*run)(int argc, char **argv);
};

/* Defines a command. main() finds it through the linker, so no list names them all. */
#define COMMAND(id, ...)								\
	static const struct command command_##id = { .name = #id, __VA_ARGS__ };	\
	static const struct command *const command_entry_##id				\
	__attribute__((__used__, __section__("pbtrace_commands"))) = &command_##id

extern const struct command *const __start_pbtrace_commands[], *const __stop_pbtrace_commands[];

int command_run(const struct command *command, int argc, char **argv);

/*
 * The key of the running command's next option, with its value in optarg; or
 * -1, with the operands from optind on. Answers --help and refuses bad options.
 */
int next_option(int argc, char **argv);

/* Dies unless exactly @count operands follow the options. */
void expect_operands(int argc, char **argv, int count);

#endif
