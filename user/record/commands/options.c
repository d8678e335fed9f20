// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>

#include "common/message.h"
#include "common/units.h"
#include "record/commands/options.h"
#include "record/header.h"

#define KEEP_MAX 1000000

static uint64_t parse_span(const char *option, const char *text)
{
	uint64_t ns = parse_time_ns(option, text);

	if (!ns)
		die_usage("%s: the time must be above 0", option);
	return ns;
}

/* Checked here, since opening a numbered file would never meet the name itself. */
static const char *parse_path(const char *text)
{
	struct stat st;

	if (!*text)
		die_usage("-o needs the name of a file, or - for standard output");
	if (!stat(text, &st) && S_ISDIR(st.st_mode))
		die_usage("%s is a folder; give -o the name of a file", text);
	return text;
}

static bool take_shared(int key, struct shared_options *options)
{
	switch (key) {
	case 's':
		options->session = optarg;
		break;
	case 'o':
		options->trace.path = parse_path(optarg);
		break;
	case 'd':
		options->run.duration_ns = parse_span("-d", optarg);
		break;
	case OPTION_COMPRESS:
		options->trace.compress = true;
		break;
	case OPTION_ROTATE_SIZE:
		options->trace.rotate_bytes = parse_size("--rotate-size", optarg);
		break;
	case OPTION_ROTATE_TIME:
		options->trace.rotate_ns = parse_span("--rotate-time", optarg);
		break;
	case OPTION_KEEP:
		options->trace.keep = parse_count("--keep", optarg, 1, KEEP_MAX);
		break;
	default:
		return false;
	}
	return true;
}

int next_own_option(int argc, char **argv, struct shared_options *options)
{
	int key;

	if (!options->trace.path) {
		options->trace.path = "trace.pftrace";
		options->session = DEFAULT_SESSION;
		header_remember_command(argc, argv);
	}
	do {
		key = next_option(argc, argv);
	} while (take_shared(key, options));

	if (key < 0 && trace_rotates(&options->trace) && names_stream(options->trace.path))
		die_usage("a pipe or device cannot rotate; name a file with -o");
	return key;
}
