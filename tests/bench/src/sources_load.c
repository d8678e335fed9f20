// SPDX-License-Identifier: GPL-2.0
/* Fixed work for tests/bench/sources: `sources_load calls N` or `sources_load marks N FILE`. */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEPTH 8

static void marks(long count, const char *path)
{
	char begin[32], end[32];
	int begin_size = sprintf(begin, "B|%d|draw frame", getpid());
	int end_size = sprintf(end, "E|%d", getpid());
	int fd = open(path, O_WRONLY);

	for (; count > 0; count -= 2)
		if (write(fd, begin, begin_size) < 0 || write(fd, end, end_size) < 0)
			err(1, "%s", path);
}

/* About half in user code and half in the kernel, under stacks of varied depth. */
static __attribute__((__noipa__)) void descend(int depth)
{
	struct stat status;

	if (depth) {
		descend(depth - 1);
	} else {
		for (int i = 0; i < 1000; i++)
			__asm__ volatile("");
		stat("/proc/version", &status);
	}
	__asm__ volatile("");
}

int main(int argc, char **argv)
{
	if (argc == 4)
		marks(atol(argv[2]), argv[3]);
	else if (argc == 3)
		for (long i = atol(argv[2]); i; i--)
			descend(i % DEPTH);
	return argc != 3 && argc != 4;
}
