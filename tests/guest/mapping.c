// SPDX-License-Identifier: GPL-2.0
/* A ring's mapping is read-only for good, outlives its file, and shows nothing stale. */
#include <sys/syscall.h>

#include <kselftest_harness.h>

#include "attached.h"

FIXTURE(mapping) {
	int fd;
	size_t size;
	struct pbtrace_ring *ring;
};

FIXTURE_SETUP(mapping)
{
	ASSERT_EQ(0, stay_on_cpu0());
	self->fd = start_session("raw_syscalls:sys_enter");
	ASSERT_LE(0, self->fd);
	self->size = status_of(self->fd).ring_size;
	self->ring = map_ring(self->fd);
	ASSERT_NE(MAP_FAILED, self->ring);
}

FIXTURE_TEARDOWN(mapping)
{
	munmap(self->ring, self->size);
	close(self->fd);
}

static int try_map(int fd, size_t size, int protection, int flags, off_t offset)
{
	return ERRNO(mmap(NULL, size, protection, flags, fd, offset));
}

TEST_F_TIMEOUT(mapping, is_never_writable_or_executable, PATIENCE_SECONDS)
{
	const int forbidden[] = { PROT_READ | PROT_WRITE, PROT_READ | PROT_EXEC };
	void *private = mmap(NULL, self->size, PROT_READ, MAP_PRIVATE, self->fd, 0);
	int memory = open("/proc/self/mem", O_RDWR), zero = open("/dev/zero", O_RDONLY);

	ASSERT_NE(MAP_FAILED, private);
	for (size_t i = 0; i < COUNT(forbidden); i++) {
		EXPECT_EQ(EPERM, try_map(self->fd, self->size, forbidden[i], MAP_SHARED, 0));
		EXPECT_EQ(EPERM, try_map(self->fd, self->size, forbidden[i], MAP_PRIVATE, 0));
		EXPECT_EQ(EACCES, ERRNO(mprotect(self->ring, self->size, forbidden[i])));
		EXPECT_EQ(EACCES, ERRNO(mprotect(private, self->size, forbidden[i])));
	}
	EXPECT_EQ(EIO, ERRNO(pwrite(memory, "x", 1, (off_t)self->ring)));
	EXPECT_EQ(EFAULT, ERRNO(read(zero, self->ring, 8)));
}

TEST_F_TIMEOUT(mapping, reaches_nothing_but_a_ring, PATIENCE_SECONDS)
{
	size_t page = getpagesize(), size = self->size;
	off_t absent = PBTRACE_RING_OFFSET(status_of(self->fd).nr_cpus);
	off_t far = PBTRACE_RING_OFFSET(1 << 22);

	EXPECT_EQ(EINVAL, try_map(self->fd, size + page, PROT_READ, MAP_SHARED, 0));
	EXPECT_EQ(EINVAL, try_map(self->fd, page, PROT_READ, MAP_SHARED, page));
	EXPECT_EQ(ENXIO, try_map(self->fd, page, PROT_READ, MAP_SHARED, absent));
	EXPECT_EQ(ENXIO, try_map(self->fd, page, PROT_READ, MAP_SHARED, far));
	EXPECT_EQ(ENOTCONN, try_map(open(DEVICE, O_RDONLY), page, PROT_READ, MAP_SHARED, 0));
	EXPECT_EQ(ENXIO, try_map(attach(""), page, PROT_READ, MAP_SHARED, 0));
	EXPECT_EQ(EFAULT, ERRNO(mremap(self->ring, size, size + page, MREMAP_MAYMOVE)));
}

TEST_F_TIMEOUT(mapping, can_be_moved_and_cut, PATIENCE_SECONDS)
{
	void *place = mmap(NULL, self->size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	size_t page = getpagesize();
	__u64 head = head_of(self->ring);

	self->ring = mremap(self->ring, self->size, self->size, MREMAP_MAYMOVE | MREMAP_FIXED,
			    place);
	ASSERT_EQ(place, (void *)self->ring);
	ASSERT_EQ(0, munmap((char *)place + page, page));
	make_syscalls(1);
	ASSERT_EQ(0, ioctl(self->fd, PBTRACE_FLUSH));
	EXPECT_NE(head, head_of(self->ring));
}

TEST_F_TIMEOUT(mapping, is_not_inherited, PATIENCE_SECONDS)
{
	pid_t child = fork();

	if (!child)
		_exit(ERRNO(msync(self->ring, self->size, MS_ASYNC)) != ENOMEM || close(self->fd));
	EXPECT_EQ(0, wait_status(child));
	EXPECT_TRUE(status_of(self->fd).flags & PBTRACE_STATUS_ENABLED);
}

TEST_F_TIMEOUT(mapping, alone_keeps_the_session_and_the_module, PATIENCE_SECONDS)
{
	__u64 head = head_of(self->ring);

	ASSERT_EQ(0, close(self->fd));
	EXPECT_EQ(EWOULDBLOCK, ERRNO(syscall(SYS_delete_module, "pbtrace", O_NONBLOCK)));
	make_syscalls(5000);
	EXPECT_NE(head, head_of(self->ring));

	ASSERT_EQ(0, munmap(self->ring, self->size));
	self->size = 0;
	EXPECT_EQ(0, ERRNO(syscall(SYS_delete_module, "pbtrace", O_NONBLOCK)));
	ASSERT_EQ(0, system("insmod pbtrace.ko"));
}

/* Leaves the pages that the kernel hands out next full of @byte. */
static void poison_free_memory(int byte)
{
	const size_t size = 32 << 20;
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(memory, size, MADV_NOHUGEPAGE);
	munmap(memset(memory, byte, size), size);
}

TEST_F_TIMEOUT(mapping, shows_no_stale_memory, PATIENCE_SECONDS)
{
	static const char stale[] = "\xa5\xa5\xa5\xa5\xa5\xa5";
	struct pbtrace_ring *ring;
	int fd;

	poison_free_memory(stale[0]);
	fd = start_session("sched,raw_syscalls");
	ring = map_ring(fd);
	ASSERT_NE(MAP_FAILED, ring);
	for (int i = 0; i < 100; i++) {
		write_file("/dev/pbtrace_marker", &"a mark of some length"[i % 16]);
		usleep(1);
	}
	ASSERT_EQ(0, set(fd, "enable", "0"));
	EXPECT_NE(ring->tail, head_of(ring));
	EXPECT_EQ(NULL, memmem(ring, self->size, stale, strlen(stale)));
}

TEST_HARNESS_MAIN
