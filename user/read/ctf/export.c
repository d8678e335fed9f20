// SPDX-License-Identifier: GPL-2.0
/* pbtrace export */
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "common/command.h"
#include "read/base/io.h"
#include "read/ctf/folder.h"
#include "read/ctf/metadata.h"
#include "read/ctf/record.h"

/* Mapped pages are resident, so the streams share an allowance. */
#define WINDOWS_MEMORY	(32 << 20)
#define WINDOW_MAX	(1 << 20)

enum { OPTION_CTF = OPTION_LONG_ONLY, OPTION_BYTE_ORDER };

static const struct command_option options[] = {
	{ "ctf", OPTION_CTF, "DIR", "write CTF 1.8 into this new or empty folder" },
	{ "byte-order", OPTION_BYTE_ORDER, "ORDER", "little, big or native (native)" },
	{}
};

struct export {
	struct ctf_format format;
	struct ctf_classes classes;
	struct ctf_stream *streams[TRACE_CPUS + 1];
};

static void export_event(struct export *export, const struct event *event)
{
	struct ctf_stream **stream = &export->streams[event->cpu];

	if (!*stream)
		*stream = stream_open(&export->format, event->cpu, event->time);
	if (event->type->role == ROLE_GAP)
		return stream_add_gap(*stream, event->time,
				      event->time + event_number(event, GAP_DURATION),
				      event_number(event, GAP_COUNT));
	record_write(*stream, class_of(&export->classes, event), event);
}

static void make_uuid(uint8_t *uuid)
{
	fill_random(uuid, CTF_UUID_SIZE);
	/* Version 4, in the variant of RFC 4122. */
	uuid[6] = (uuid[6] & 0x0f) | 0x40;
	uuid[8] = (uuid[8] & 0x3f) | 0x80;
}

/* Each CPU takes a file; and one that meets a size limit is to fail, not to kill. */
static void prepare_limits(void)
{
	struct rlimit files;

	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
	signal(SIGXFSZ, SIG_IGN);
}

static void export_trace(struct reader *reader, bool big_endian)
{
	struct export export = {
		.format.big_endian = big_endian,
		.format.window_max = MIN(WINDOWS_MEMORY / (reader->info.nr_cpus + 1), WINDOW_MAX),
		.classes.reader = reader,
	};
	const struct event *event;

	make_uuid(export.format.uuid);
	while ((event = reader_next(reader)))
		export_event(&export, event);
	for (unsigned int cpu = 0; cpu <= NO_CPU; cpu++)
		if (export.streams[cpu])
			stream_close(export.streams[cpu]);
	metadata_write(&export.format, &export.classes);
	classes_free(&export.classes);
}

static bool parse_big_endian(const char *text)
{
	static const struct {
		const char *name;
		bool big;
	} orders[] = {
		{ "little", false }, { "le", false }, { "little-endian", false },
		{ "big", true }, { "be", true }, { "big-endian", true },
		{ "native", BYTE_ORDER == BIG_ENDIAN },
	};

	for (size_t i = 0; i < ARRAY_SIZE(orders); i++)
		if (!strcasecmp(text, orders[i].name))
			return orders[i].big;
	die_usage("--byte-order: '%s' is not little, big or native", text);
}

static int run(int argc, char **argv)
{
	bool big_endian = parse_big_endian("native");
	const char *folder = NULL;
	struct reader *reader;
	int key;

	while ((key = next_option(argc, argv)) != -1) {
		if (key == OPTION_CTF)
			folder = optarg;
		else
			big_endian = parse_big_endian(optarg);
	}
	if (!folder)
		die_usage("export needs --ctf DIR; see 'pbtrace export --help'");
	expect_operands(argc, argv, 1);
	reader = reader_open(argv[optind]);
	if (!reader)
		return EXIT_FAILURE;
	prepare_limits();
	folder_open(folder, reader->input.mode);
	reader_scan(reader);
	export_trace(reader, big_endian);
	folder_keep();
	return reader_close(reader);
}

COMMAND(export, .operands = "--ctf DIR FILE",
	.summary = "Convert a trace to CTF, for babeltrace2 and Trace Compass",
	.options = options, .run = run);
