// SPDX-License-Identifier: GPL-2.0
/*
 * peak_memory PID: prints the most KiB that the process has had resident, less
 * what it maps of the rings.
 */
#include <err.h>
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
	FILE *maps = status ? open_proc(argv[1], "maps") : NULL;
	unsigned long peak_kb = 0, start, end;
	char line[512];

	if (!maps)
		errx(2, "usage: peak_memory PID");
	while (fgets(line, sizeof(line), status) && sscanf(line, "VmHWM: %lu", &peak_kb) != 1)
		;
	while (fgets(line, sizeof(line), maps))
		if (strstr(line, "/dev/pbtrace") && sscanf(line, "%lx-%lx", &start, &end) == 2)
			peak_kb -= (end - start) / 1024;
	printf("%lu\n", peak_kb);
	return 0;
}
