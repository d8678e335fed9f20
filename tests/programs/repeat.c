// SPDX-License-Identifier: GPL-2.0
/*
 * repeat ACTION COUNT [SIZE]: does one thing exactly COUNT times, or for ever if that is 0.
 *
 *   getppid	that system call
 *   write	one byte to /dev/null
 *   mark	a mark that holds its number, from 0, padded with dots to SIZE bytes
 *   switch	a byte to a child and back
 *   spawn	runs /bin/true
 *   spin	nothing, in userspace
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static int to, from;
static size_t mark_size;

static void put(const char *text, size_t size)
{
	if (write(to, text, size) != (ssize_t)size)
		err(1, "write");
}

static void open_null(void)
{
	to = open("/dev/null", O_WRONLY);
}

static void open_marker(void)
{
	to = open("/dev/pbtrace_marker", O_WRONLY);
}

static void start_echo(void)
{
	int there[2], back[2];
	char byte;

	if (pipe(there) || pipe(back))
		err(1, "pipe");
	if (fork()) {
		to = there[1];
		from = back[0];
		return;
	}
	close(there[1]);
	to = back[1];
	while (read(there[0], &byte, 1) == 1)
		put(&byte, 1);
	exit(0);
}

static void do_getppid(unsigned long number)
{
	syscall(SYS_getppid);
}

static void do_write(unsigned long number)
{
	put("", 1);
}

static void do_mark(unsigned long number)
{
	static char text[4096];
	size_t length;

	if (!number)
		memset(text, '.', sizeof(text));
	length = sprintf(text, "n%lu", number);
	text[length] = '.';
	put(text, length > mark_size ? length : mark_size);
}

static void do_switch(unsigned long number)
{
	char byte;

	put("", 1);
	if (read(from, &byte, 1) != 1)
		err(1, "read");
}

static void do_spawn(unsigned long number)
{
	if (!vfork()) {
		execl("/bin/true", "true", NULL);
		_exit(1);
	}
	wait(NULL);
}

static void do_spin(unsigned long number)
{
}

int main(int argc, char **argv)
{
	static const struct action {
		const char *name;
		void (*once)(unsigned long number);
		void (*prepare)(void);
	} actions[] = {
		{ "getppid", do_getppid }, { "write", do_write, open_null },
		{ "mark", do_mark, open_marker }, { "switch", do_switch, start_echo },
		{ "spawn", do_spawn }, { "spin", do_spin }, {}
	};
	const struct action *action = actions;
	unsigned long count;

	while (argc > 2 && action->name && strcmp(action->name, argv[1]))
		action++;
	if (argc < 3 || !action->name)
		errx(2, "usage: repeat ACTION COUNT [SIZE]");
	count = strtoul(argv[2], NULL, 10);
	mark_size = argc > 3 ? strtoul(argv[3], NULL, 10) : 0;
	if (action->prepare)
		action->prepare();
	for (unsigned long number = 0; !count || number < count; number++)
		action->once(number);
	return 0;
}
