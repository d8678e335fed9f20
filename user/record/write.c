// SPDX-License-Identifier: GPL-2.0
/* Writes straight from the mapped rings, through io_uring where that is allowed. */
#include <errno.h>
#include <liburing.h>
#include <limits.h>
#include <poll.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "common/message.h"
#include "common/units.h"
#include "record/write.h"

#define WRITES_IN_FLIGHT	8
#define PARTS_PER_WRITE		16

/* The kernel keeps its workers, and the CPUs that they may use, for each thread. */
static __thread struct io_uring uring;
static __thread bool has_uring;

static void do_without_uring(const char *reason)
{
	static bool told;

	has_uring = false;
	if (!__atomic_exchange_n(&told, true, __ATOMIC_RELAXED))
		notice("io_uring is not available (%s); using plain writes", reason);
}

void write_init(void)
{
	int err = io_uring_queue_init(WRITES_IN_FLIGHT, &uring, 0);
	cpu_set_t cpus;

	has_uring = true;
	/* A seccomp filter may allow setting it up and yet forbid using it. */
	if (!err)
		err = io_uring_get_events(&uring);
	if (err)
		do_without_uring(strerror(-err));
	else if (!sched_getaffinity(0, sizeof(cpus), &cpus))
		io_uring_register_iowq_aff(&uring, sizeof(cpus), &cpus);
}

/*
 * Returns the bytes written from the start of @parts, or -errno. The writes are
 * linked: each starts only once the one before is whole, so a recorder that is
 * killed leaves no hole, and a short write cancels the rest.
 */
static ssize_t write_linked(const struct output *output, const struct iovec *parts, size_t count)
{
	uint64_t offset = output->size;
	unsigned int queued = 0;
	ssize_t written = 0;
	int err = 0;

	while (count && queued++ < WRITES_IN_FLIGHT) {
		size_t step = count < PARTS_PER_WRITE ? count : PARTS_PER_WRITE;
		struct io_uring_sqe *sqe = io_uring_get_sqe(&uring);

		io_uring_prep_writev(sqe, output->fd, parts, step,
				     output->is_file ? offset : -1ULL);
		for (count -= step; step; step--)
			offset += parts++->iov_len;
		io_uring_sqe_set_flags(sqe, count && queued < WRITES_IN_FLIGHT ? IOSQE_IO_LINK : 0);
	}
	queued = io_uring_sq_ready(&uring);
	while (queued) {
		struct io_uring_cqe *cqe;
		int result = io_uring_submit_and_wait(&uring, queued);

		if (result < 0 && result != -EINTR)
			die("io_uring failed: %s", strerror(-result));
		for (; !io_uring_peek_cqe(&uring, &cqe); queued--) {
			if (cqe->res > 0)
				written += cqe->res;
			else if (cqe->res != -ECANCELED)
				err = cqe->res ?: -EIO;
			io_uring_cqe_seen(&uring, cqe);
		}
	}
	/* Even the first write is cancelled if the kernel may not start a thread for it. */
	if (!written && !err)
		do_without_uring("it cannot start a worker");
	return written ?: err;
}

static ssize_t write_plain(const struct output *output, const struct iovec *parts, size_t count)
{
	ssize_t written = pwritev2(output->fd, parts, count < IOV_MAX ? count : IOV_MAX,
				   output->is_file ? (off_t)output->size : -1, 0);

	return written < 0 ? -errno : written;
}

static __noreturn void fail(struct output *output, int err, uint64_t whole)
{
	if (!output->is_file || output->draft || ftruncate(output->fd, whole))
		die("cannot write %s: %s", strcmp(output->path, "-") ? output->path : "the trace",
		    strerror(err));
	die("cannot write %s: %s; the %s written so far can be opened", output->path, strerror(err),
	    show_size(whole).text);
}

void write_all(struct output *output, struct iovec *parts, size_t count)
{
	uint64_t whole = output->size;
	size_t done = 0;

	for (;;) {
		ssize_t written;

		for (; count && done >= parts->iov_len; parts++, count--) {
			done -= parts->iov_len;
			whole = output->size - done;
		}
		if (!count)
			return;
		parts->iov_base = (char *)parts->iov_base + done;
		parts->iov_len -= done;

		written = (has_uring ? write_linked : write_plain)(output, parts, count);
		if (written == -EAGAIN)
			poll(&(struct pollfd){ output->fd, POLLOUT }, 1, -1);
		else if (written < 0 && written != -EINTR)
			fail(output, -written, whole);
		done = written > 0 ? written : 0;
		output->size += done;
	}
}
