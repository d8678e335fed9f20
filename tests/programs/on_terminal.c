// SPDX-License-Identifier: GPL-2.0
/*
 * on_terminal TEXT PROGRAM...: runs PROGRAM on a terminal of its own, copies the
 * screen to standard output, and types Ctrl-C once TEXT has appeared on it.
 */
#include <err.h>
#include <pty.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	static char screen[1 << 16];
	int terminal, status;
	bool typed = false;
	ssize_t size;
	pid_t child;

	if (argc < 3)
		errx(2, "usage: on_terminal TEXT PROGRAM...");
	child = forkpty(&terminal, NULL, NULL, NULL);
	if (!child)
		execvp(argv[2], argv + 2);
	if (child <= 0)
		err(1, "%s", argv[2]);

	for (size_t at = 0; (size = read(terminal, screen + at, sizeof(screen) - 1 - at)) > 0;) {
		at += size;
		if (!typed && strstr(screen, argv[1]))
			typed = write(terminal, "\003", 1) == 1;
	}
	fputs(screen, stdout);
	waitpid(child, &status, 0);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
