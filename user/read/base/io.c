// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/random.h>
#include <unistd.h>

#include "common/message.h"
#include "read/base/io.h"

bool pread_whole(int fd, void *to, size_t size, uint64_t offset)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = pread(fd, (uint8_t *)to + done, size - done, offset + done);

		if (!got)
			errno = ENODATA;
		if (got <= 0)
			return false;
		done += got;
	}
	return true;
}

bool write_whole(int fd, const void *from, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = write(fd, (const uint8_t *)from + done, size - done);

		if (written < 0)
			return false;
		done += written;
	}
	return true;
}

void fill_random(void *to, size_t size)
{
	if (getrandom(to, size, 0) != (ssize_t)size)
		die("cannot get random bytes: %m");
}
