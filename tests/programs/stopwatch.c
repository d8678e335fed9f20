// SPDX-License-Identifier: GPL-2.0
/*
 * stopwatch [PROGRAM...]: prints the nanoseconds since boot, and those of them
 * in which CPU 0 was not idle. With PROGRAM, does so before and after it.
 */
#include <err.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static void print_times(void)
{
	FILE *timers = fopen("/proc/timer_list", "r");
	long long now = 0, idle = -1;
	char line[256];

	while (timers && idle < 0 && fgets(line, sizeof(line), timers))
		if (sscanf(line, "now at %lld", &now) != 1 &&
		    sscanf(line, " .idle_sleeptime : %lld", &idle) == 1)
			dprintf(STDOUT_FILENO, "%lld %lld\n", now, now - idle);
	if (idle < 0)
		errx(1, "/proc/timer_list does not give the idle time");
	fclose(timers);
}

int main(int argc, char **argv)
{
	int status = 0;

	print_times();
	if (argc == 1)
		return 0;
	if (!vfork()) {
		execvp(argv[1], argv + 1);
		_exit(127);
	}
	wait(&status);
	print_times();
	return !!status;
}
