// SPDX-License-Identifier: GPL-2.0
/*
 * peak_memory PID: prints the most KiB that the process has had resident, less
 * what it maps of the rings.
 */
#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static FILE *open_proc(const char *pid, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%s/%s", pid, name);
	return fopen(path, "r");
}

int main(int argc, char **argv)
{
	FILE *status = argc == 2 ? open_proc(argv[1], "status") : NULL;
	FILE *maps = status ? open_proc(argv[1], "smaps") : NULL;
	long peak_kb = 0, rings_kb = 0, own_kb = 0, kb;
	bool in_ring = false;
	char line[512];

	if (!maps)
		errx(2, "usage: peak_memory PID");
	while (fgets(line, sizeof(line), status) && sscanf(line, "VmHWM: %ld", &peak_kb) != 1)
		;
	while (fgets(line, sizeof(line), maps)) {
		in_ring |= !!strstr(line, "/dev/pbtrace");
		if (sscanf(line, "Rss: %ld", &kb) == 1) {
			*(in_ring ? &rings_kb : &own_kb) += kb;
			in_ring = false;
		}
	}
	/* Older kernels update the peak so lazily that it can be below the present. */
	printf("%ld\n", peak_kb - rings_kb > own_kb ? peak_kb - rings_kb : own_kb);
	return 0;
}
