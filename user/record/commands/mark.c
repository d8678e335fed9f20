// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/command.h"
#include "common/message.h"

#define MARKER_PATH "/dev/pbtrace_marker"

static int mark(int argc, char **argv)
{
	char *text;
	int fd;

	next_option(argc, argv);
	if (optind == argc)
		expect_operands(argc, argv, 1);
	text = argv[optind++];
	while (optind < argc)
		text = format_text("%s %s", text, argv[optind++]);

	fd = open(MARKER_PATH, O_WRONLY | O_CLOEXEC);
	if (fd < 0 && errno == ENOENT)
		die("the module is not loaded, so nothing is recording; see 'pbtrace status'");
	if (fd < 0)
		die("cannot open %s: %m; run this as root, or have root chmod that file",
		    MARKER_PATH);
	if (write(fd, text, strlen(text)) < 0)
		die("cannot write to %s: %m%s", MARKER_PATH,
		    errno == EMSGSIZE ? "; the limit is 4096 bytes" : "");
	return EXIT_SUCCESS;
}

COMMAND(mark, .operands = "TEXT...", .runs_program = true, .run = mark,
	.summary = "Put a mark on the timeline of every session");
