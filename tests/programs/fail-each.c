// SPDX-License-Identifier: GPL-2.0
/*
 * Does something again and again, with one more of its allocations or copies from
 * userspace made to fail each time. After a failure the same action must succeed.
 *
 *   fail-each write FILE TEXT UNDO_FILE UNDO_TEXT
 *   fail-each insmod FILE NAME BAD_OPTION	stops the load before the module's init; or empty
 *   fail-each read EVENTS		a private session, from open() to its definitions
 */
#include <error.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/syscall.h>

#include "../guest/attached.h"

/* Thousands of sysfs files or pages are made in one loop, so the middle is only sampled. */
#define ALL_AT_START	250
#define ALL_AT_END	50
#define STRIDE		101
/* How many chances one run may have over another, for the pages that slabs take. */
#define DRIFT		32
#define NEVER		1000000

static char **args;
static int countdown_fd, session_fd = -1;

static bool do_write(void)
{
	return !write_file(args[0], args[1]);
}

static bool undo_write(void)
{
	return !write_file(args[2], args[3]);
}

static bool load_module(const char *options)
{
	int fd = open(args[0], O_RDONLY);
	bool loaded = !syscall(SYS_finit_module, fd, options, 0);

	close(fd);
	return loaded;
}

static bool do_insmod(void)
{
	return load_module("");
}

/* The kernel's loader warns of some of its own failures. */
static bool run_loader(void)
{
	return !*args[2] || !load_module(args[2]);
}

static bool undo_insmod(void)
{
	return !syscall(SYS_delete_module, args[1], 0);
}

static bool undo_read(void)
{
	return !close(session_fd);
}

static bool do_read(void)
{
	static char buffer[4096];
	struct pbtrace_read definitions = { (__u64)buffer, sizeof(buffer) }, symbols = definitions;
	size_t size;
	void *ring;
	bool done;

	session_fd = start_session(args[0]);
	size = status_of(session_fd).ring_size;
	ring = mmap(NULL, size, PROT_READ, MAP_SHARED, session_fd, 0);
	done = ring != MAP_FAILED && !ioctl(session_fd, PBTRACE_DEFINITIONS, &definitions) &&
	       !ioctl(session_fd, PBTRACE_SYMBOLS, &symbols);
	if (ring != MAP_FAILED)
		munmap(ring, size);
	if (!done)
		undo_read();
	return done;
}

static const struct action {
	const char *name;
	int nr_args;
	bool (*run)(void);
	bool (*undo)(void);
	bool (*spared)(void);	/* the first part of @run, which is not made to fail */
} actions[] = {
	{ "write", 4, do_write, undo_write },
	{ "insmod", 3, do_insmod, undo_insmod, run_loader },
	{ "read", 1, do_read, undo_read },
};

/* Returns what was left of the old count. The fault may hit these very calls. */
static int set_countdown(int count)
{
	char left[16] = "", text[16];

	while (pread(countdown_fd, left, sizeof(left) - 1, 0) < 0)
		continue;
	snprintf(text, sizeof(text), "%d", count);
	while (pwrite(countdown_fd, text, strlen(text), 0) < 0)
		continue;
	return atoi(left);
}

/* Returns how many chances to fail it had, if it had fewer than @nth. */
static int run_failing(const struct action *action, int nth, int *refusals)
{
	bool done;
	int left;

	set_countdown(nth);
	done = action->run();
	left = set_countdown(0);
	*refusals += !done;
	if (!done && !action->run())
		error(1, errno, "still refused after fault %d", nth);
	if (!action->undo())
		error(1, errno, "cannot undo after fault %d", nth);
	return nth - left;
}

static int spared_chances(const struct action *action)
{
	if (!action->spared)
		return 0;
	set_countdown(NEVER);
	if (!action->spared())
		error(1, 0, "the first part did not stop");
	return NEVER - set_countdown(0) + DRIFT;
}

static void fail_each(const struct action *action)
{
	int faults = 0, refusals = 0, chances = run_failing(action, NEVER, &refusals);
	int spared = spared_chances(action);

	for (int nth = spared + 1; nth <= chances; nth++) {
		if (nth > spared + ALL_AT_START && nth <= chances - ALL_AT_END && nth % STRIDE)
			continue;
		run_failing(action, nth, &refusals);
		faults++;
	}
	printf("chances=%d faults=%d refusals=%d\n", chances, faults, refusals);
}

int main(int argc, char **argv)
{
	countdown_fd = open("/proc/self/fail-nth", O_RDWR);
	if (countdown_fd < 0)
		error(1, errno, "this kernel injects no faults");
	args = argv + 2;
	for (size_t i = 0; i < COUNT(actions); i++) {
		if (argc == 2 + actions[i].nr_args && !strcmp(argv[1], actions[i].name)) {
			fail_each(&actions[i]);
			return 0;
		}
	}
	error(2, 0, "usage: fail-each write|insmod|read ARGUMENT...");
}
