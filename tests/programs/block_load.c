// SPDX-License-Identifier: GPL-2.0
/*
 * block_load DEVICE COUNT DEPTH BYTES STRIDE: direct reads, DEPTH at a time.
 *
 * Read N is at N * STRIDE, so with a STRIDE of 0 only their addresses in the
 * kernel tell the requests apart. It prints its pid.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	long count, depth, bytes, stride, submitted = 0, completed = 0;
	aio_context_t context = 0;
	void *buffer;
	int fd;

	if (argc != 6)
		errx(EXIT_FAILURE, "usage: block_load DEVICE COUNT DEPTH BYTES STRIDE");
	count = atol(argv[2]);
	depth = atol(argv[3]);
	bytes = atol(argv[4]);
	stride = atol(argv[5]);
	buffer = aligned_alloc(4096, bytes);
	fd = open(argv[1], O_RDONLY | O_DIRECT);
	if (fd < 0 || !buffer || syscall(SYS_io_setup, depth, &context))
		err(EXIT_FAILURE, "%s", argv[1]);

	while (completed < count) {
		struct iocb read = {
			.aio_lio_opcode = IOCB_CMD_PREAD, .aio_fildes = fd, .aio_nbytes = bytes,
			.aio_buf = (unsigned long)buffer, .aio_offset = submitted * stride,
		};
		struct iocb *list = &read;
		struct io_event event;

		if (submitted < count && submitted - completed < depth) {
			if (syscall(SYS_io_submit, context, 1L, &list) != 1)
				err(EXIT_FAILURE, "io_submit");
			submitted++;
		} else if (syscall(SYS_io_getevents, context, 1L, 1L, &event, NULL) == 1) {
			if (event.res != bytes)
				errx(EXIT_FAILURE, "a read gave %lld", (long long)event.res);
			completed++;
		}
	}
	printf("%d\n", getpid());
	return EXIT_SUCCESS;
}
