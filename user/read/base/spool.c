// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/message.h"
#include "read/base/io.h"
#include "read/base/spool.h"

#ifndef SPOOL_MEMORY
#define SPOOL_MEMORY (8 << 20)
#endif

/* Not /tmp, which is often memory. */
static const char *spool_folder(void)
{
	const char *folder = getenv("TMPDIR");

	return folder && *folder ? folder : "/var/tmp";
}

static __noreturn void spool_failed(void)
{
	die("cannot use a temporary file in %s: %m; set TMPDIR to another folder", spool_folder());
}

static int create_nameless(void)
{
	char *path = format_text("%s/pbtrace.XXXXXX", spool_folder());
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0 || unlink(path))
		spool_failed();
	free(path);
	return fd;
}

static void flush_tail(struct spool *spool)
{
	if (!spool->flushed)
		spool->fd = create_nameless();
	if (!write_whole(spool->fd, spool->tail, spool->tail_size))
		spool_failed();
	spool->flushed += spool->tail_size;
	spool->tail_size = 0;
}

uint8_t *spool_reserve(struct spool *spool, size_t size)
{
	if (spool->tail_size >= SPOOL_MEMORY)
		flush_tail(spool);
	if (spool->tail_size + size > spool->tail_capacity) {
		spool->tail_capacity = 2 * (spool->tail_size + size);
		spool->tail = must(realloc(spool->tail, spool->tail_capacity));
	}
	return spool->tail + spool->tail_size;
}

uint64_t spool_append(struct spool *spool, const void *data, size_t size)
{
	spool_commit(spool, mempcpy(spool_reserve(spool, size), data, size));
	return spool_size(spool) - size;
}

void spool_read(const struct spool *spool, uint64_t offset, void *to, size_t size)
{
	size_t in_file = offset < spool->flushed ? MIN(size, spool->flushed - offset) : 0;

	if (!pread_whole(spool->fd, to, in_file, offset))
		spool_failed();
	if (size > in_file)
		memcpy((uint8_t *)to + in_file, spool->tail + (offset + in_file - spool->flushed),
		       size - in_file);
}

void spool_free(struct spool *spool)
{
	if (spool->flushed)
		close(spool->fd);
	free(spool->tail);
}
