// SPDX-License-Identifier: GPL-2.0
/* Runs the commands that read a trace, on each input. */
#include <dirent.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* libFuzzer has its own. */
#define main tool_main
#include "main.c"

#define RUN(...) run_tool((char *[]){ "pbtrace", __VA_ARGS__, trace_path, NULL })

static char *folder;
static char *trace_path;
static int trace_fd;

static void run_tool(char **argv)
{
	int argc = 0;

	while (argv[argc])
		argc++;
	optind = 0;
	tool_main(argc, argv);
}

static void empty_folder(void)
{
	DIR *listing = must(opendir(folder));
	const struct dirent *entry;

	while ((entry = readdir(listing)))
		unlinkat(dirfd(listing), entry->d_name, 0);
	closedir(listing);
}

static void remove_folder(void)
{
	rmdir(folder);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	folder = format_text("/dev/shm/pbtrace-fuzz.XXXXXX");
	trace_fd = memfd_create("trace", 0);
	if (trace_fd < 0 || !mkdtemp(folder))
		die("cannot prepare to fuzz: %m");
	trace_path = format_text("/proc/self/fd/%d", trace_fd);
	setenv("TMPDIR", folder, 1);
	atexit(remove_folder);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	bool other_form = size % 2;

	if (ftruncate(trace_fd, size) || pwrite(trace_fd, data, size, 0) != (ssize_t)size)
		die("cannot store the input: %m");
	/* One command for each input, since the mutations soon change its size. */
	switch (size / 2 % 4) {
	case 0:
		RUN("report", other_form ? "--json" : "--");
		break;
	case 1:
		RUN("summary", other_form ? "--json" : "--");
		break;
	case 2:
		RUN("export", "--ctf", folder, "--byte-order", other_form ? "big" : "little");
		empty_folder();
		break;
	default:
		RUN("report", "-e", "sched,*:*_e*", "-p", "0,100", "-C", "0-1", "--from", "+1us");
	}
	return 0;
}
