// SPDX-License-Identifier: GPL-2.0
/* read_now FILE: copy what can be read of it, a page at a time, without waiting for more. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int fd = argc == 2 ? open(argv[1], O_RDONLY | O_NONBLOCK) : -1;
	char page[4096];
	ssize_t size;

	while ((size = read(fd, page, sizeof(page))) > 0)
		if (write(STDOUT_FILENO, page, size) != size)
			err(1, "write");
	if (size && errno != EAGAIN)
		err(1, "read");
	return 0;
}
