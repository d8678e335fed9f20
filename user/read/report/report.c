// SPDX-License-Identifier: GPL-2.0
/* pbtrace report */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/command.h"
#include "read/report/lines.h"
#include "read/report/selection.h"

enum { OPTION_FROM = OPTION_LONG_ONLY, OPTION_TO, OPTION_JSON };

static const struct command_option options[] = {
	{ "events", 'e', "EVENTS", "only these, as sched, sched_switch, sched:sched_* or a list" },
	{ "pid", 'p', "PIDS", "only these threads and processes" },
	{ "cpu", 'C', "CPUS", "only these CPUs, as 0-3,8" },
	{ "from", OPTION_FROM, "TIME", "start at this timestamp, or at +TIME into the trace" },
	{ "to", OPTION_TO, "TIME", "stop after this timestamp, or after +TIME" },
	{ "json", OPTION_JSON, NULL, "print JSON Lines" },
	{}
};

/* Lines that go to a terminal, or perhaps to a pager, are not to be written over. */
static bool output_may_show(void)
{
	struct stat status;

	return isatty(STDOUT_FILENO) || fstat(STDOUT_FILENO, &status) || S_ISFIFO(status.st_mode);
}

static void print_events(struct reader *reader, const struct selection *selection, bool json)
{
	struct lines *lines = lines_open(reader, json);
	const struct event *event;

	reader->meter.hidden = output_may_show();
	while ((event = reader_next(reader)) && event->time <= selection->to.time)
		if (selection_has(selection, event))
			lines_print(lines, event);
	lines_close(lines);
}

static int report(const char *path, struct selection *selection, bool json)
{
	struct reader *reader = reader_open(path);
	bool selects;

	if (!reader)
		return EXIT_FAILURE;
	reader_scan(reader);
	selects = selection_resolve(selection, reader);
	if (selects)
		print_events(reader, selection, json);
	return reader_close(reader) ?: selects ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run(int argc, char **argv)
{
	struct selection selection = { .to.time = UINT64_MAX };
	bool json = false;
	int key, status;

	while ((key = next_option(argc, argv)) != -1) {
		if (key == 'e')
			selection_add_events(&selection, optarg);
		else if (key == 'p')
			selection_add_pids(&selection, optarg);
		else if (key == 'C')
			selection_add_cpus(&selection, optarg);
		else if (key == OPTION_FROM)
			selection.from = parse_moment("--from", optarg);
		else if (key == OPTION_TO)
			selection.to = parse_moment("--to", optarg);
		else
			json = true;
	}
	expect_operands(argc, argv, 1);
	status = report(argv[optind], &selection, json);
	selection_free(&selection);
	return status;
}

COMMAND(report, .operands = "FILE", .summary = "Print a trace's events in time order",
	.options = options, .run = run);
