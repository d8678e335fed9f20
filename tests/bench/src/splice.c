// SPDX-License-Identifier: GPL-2.0
/* splice probe|drain SUBBUF_BYTES IN OUT: drains an ftrace CPU buffer until SIGTERM. */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile sig_atomic_t done;

static void on_term(int sig)
{
	done = 1;
}

int main(int argc, char **argv)
{
	if (argc != 5)
		errx(2, "usage: splice probe|drain SUBBUF_BYTES IN OUT");
	int drain = !strcmp(argv[1], "drain"), size = atoi(argv[2]), p[2];
	int in = open(argv[3], O_RDONLY | O_NONBLOCK);
	int out = open(argv[4], O_WRONLY | O_CREAT, 0644);
	char *page = malloc(size);
	sigset_t term, none;
	ssize_t n, m;

	if (in < 0 || out < 0 || pipe(p) || fcntl(p[1], F_SETPIPE_SZ, 1 << 20) < 0)
		err(1, "open");
	sigemptyset(&none);
	sigemptyset(&term);
	sigaddset(&term, SIGTERM);
	sigprocmask(SIG_BLOCK, &term, NULL);
	signal(SIGTERM, on_term);
	write(1, "\n", 1);
	do {
		ppoll(&(struct pollfd){ in, POLLIN }, drain, NULL, &none);
		while ((n = splice(in, NULL, p[1], NULL, 1 << 20, SPLICE_F_NONBLOCK)) > 0)
			for (; n; n -= m) {
				m = splice(p[0], NULL, out, NULL, n, SPLICE_F_MOVE);
				if (m <= 0)
					err(1, "splice");
			}
	} while (!done);
	while ((n = read(in, page, size)) > 0)	/* the last, partly filled sub-buffer */
		if (write(out, page, n) != n)
			err(1, "write");
	return 0;
}
