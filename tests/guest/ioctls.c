// SPDX-License-Identifier: GPL-2.0
/* Bad requests to /dev/pbtrace are refused, and spoil at most the caller's own trace. */
#include <kselftest_harness.h>

#include "attached.h"

static const unsigned int commands[] = {
	PBTRACE_ATTACH, PBTRACE_SET, PBTRACE_GET, PBTRACE_STATUS, PBTRACE_LOST, PBTRACE_CONSUME,
	PBTRACE_RELEASE, PBTRACE_FLUSH, PBTRACE_NUDGE, PBTRACE_REARM, PBTRACE_DEFINITIONS,
	PBTRACE_SYMBOLS, PBTRACE_PROCESSES,
};

FIXTURE(ioctls) {
	int fd;
	struct pbtrace_ring *ring;
};

FIXTURE_SETUP(ioctls)
{
	ASSERT_EQ(0, stay_on_cpu0());
	self->fd = start_session("raw_syscalls:sys_enter");
	ASSERT_LE(0, self->fd);
	self->ring = map_ring(self->fd);
	ASSERT_NE(MAP_FAILED, self->ring);
}

FIXTURE_TEARDOWN(ioctls)
{
	close(self->fd);
}

TEST_F_TIMEOUT(ioctls, attach_checks_its_request, PATIENCE_SECONDS)
{
	struct pbtrace_attach good = { PBTRACE_ABI_VERSION }, bad = good;
	int fd = open(DEVICE, O_RDONLY);

	bad.flags = 2;
	EXPECT_EQ(EINVAL, ERRNO(ioctl(fd, PBTRACE_ATTACH, &bad)));
	bad = good;
	memset(bad.name, 'a', sizeof(bad.name));
	EXPECT_EQ(EINVAL, ERRNO(ioctl(fd, PBTRACE_ATTACH, &bad)));
	bad.name[4] = '\0';
	EXPECT_EQ(ENOENT, ERRNO(ioctl(fd, PBTRACE_ATTACH, &bad)));
	EXPECT_EQ(ENOTCONN, ERRNO(ioctl(fd, PBTRACE_FLUSH)));
	EXPECT_EQ(0, ERRNO(ioctl(fd, PBTRACE_ATTACH, &good)));
	EXPECT_EQ(EBUSY, ERRNO(ioctl(fd, PBTRACE_ATTACH, &good)));
}

TEST_F_TIMEOUT(ioctls, bad_addresses_and_sizes_are_refused, PATIENCE_SECONDS)
{
	struct pbtrace_setting room = {};

	for (size_t i = 0; i < COUNT(commands); i++) {
		unsigned int oversized = commands[i] + (1 << _IOC_SIZESHIFT);

		EXPECT_EQ(ENOTTY, ERRNO(ioctl(self->fd, oversized, &room)));
		if (!_IOC_SIZE(commands[i]))
			continue;
		EXPECT_EQ(EFAULT, ERRNO(ioctl(self->fd, commands[i], NULL)));
		EXPECT_EQ(EFAULT, ERRNO(ioctl(self->fd, commands[i], -4096L)));
	}
	EXPECT_EQ(EFAULT, ERRNO(ioctl(self->fd, PBTRACE_STATUS, self->ring)));
	memset(&room, 'a', sizeof(room));
	EXPECT_EQ(EINVAL, ERRNO(ioctl(self->fd, PBTRACE_SET, &room)));
}

TEST_F_TIMEOUT(ioctls, reads_stay_within_bounds, PATIENCE_SECONDS)
{
	char buffer[8] = "........";
	struct pbtrace_read some = { (__u64)buffer, 4 }, nowhere = { 8, -1 };
	struct pbtrace_read past = { (__u64)buffer, 4, -1 };

	EXPECT_EQ(0, ERRNO(ioctl(self->fd, PBTRACE_DEFINITIONS, &some)));
	EXPECT_EQ(4, some.cursor);
	EXPECT_EQ('.', buffer[4]);
	EXPECT_EQ(EINVAL, ERRNO(ioctl(self->fd, PBTRACE_DEFINITIONS, &past)));
	EXPECT_EQ(EFAULT, ERRNO(ioctl(self->fd, PBTRACE_DEFINITIONS, &nowhere)));
	EXPECT_EQ(EFAULT, ERRNO(ioctl(self->fd, PBTRACE_PROCESSES, &nowhere)));
}

TEST_F_TIMEOUT(ioctls, only_the_consumer_releases_and_only_what_is_published, PATIENCE_SECONDS)
{
	__u64 first = self->ring->tail, head;
	int second = attach("record.1");

	make_syscalls(5000);
	ASSERT_EQ(0, set(self->fd, "enable", "0"));
	head = head_of(self->ring);
	ASSERT_LT(1, head - first);
	EXPECT_EQ(EPERM, release(self->fd, head));
	ASSERT_EQ(0, ioctl(self->fd, PBTRACE_CONSUME));
	EXPECT_EQ(EBUSY, ERRNO(ioctl(second, PBTRACE_CONSUME)));
	EXPECT_EQ(EPERM, release(second, head));

	EXPECT_EQ(EINVAL, release(self->fd, head + 1));
	EXPECT_EQ(EINVAL, release(self->fd, first - 1));
	EXPECT_EQ(EINVAL, release(self->fd, first + (1ULL << 63)));
	EXPECT_EQ(0, release(self->fd, first + 1));
	EXPECT_EQ(EINVAL, release(self->fd, first));
	EXPECT_EQ(first + 1, self->ring->released);
	EXPECT_EQ(0, release(self->fd, head));
}

TEST_F_TIMEOUT(ioctls, a_release_cannot_split_a_run, PATIENCE_SECONDS)
{
	const char *writing = "/sys/module/pbtrace_torture/parameters/writing";
	__u64 at = self->ring->tail;

	ASSERT_EQ(0, system("insmod pbtrace_torture.ko"));
	ASSERT_EQ(0, set(self->fd, "set_event", "torture,!raw_syscalls:sys_enter"));
	ASSERT_EQ(0, ioctl(self->fd, PBTRACE_CONSUME));
	ASSERT_EQ(0, write_file("/sys/module/pbtrace_torture/parameters/pause_us", "200"));
	ASSERT_EQ(0, write_file(writing, "1"));
	for (;; at++) {
		while (at == head_of(self->ring))
			usleep(100);
		if (self->ring->chunks[at & self->ring->mask].flags & PBTRACE_CHUNK_CONTINUATION)
			break;
		ASSERT_EQ(0, release(self->fd, at));
	}
	EXPECT_EQ(EINVAL, release(self->fd, at));
	EXPECT_EQ(0, release(self->fd, head_of(self->ring)));
	EXPECT_EQ(0, system("rmmod pbtrace_torture"));
}

/* Small numbers get past the first checks. No word is an address that the program uses. */
static void call_at_random(int fd, unsigned int seed)
{
	for (int turn = 0; turn < 1000; turn++) {
		unsigned int command = commands[rand_r(&seed) % COUNT(commands)];
		__u32 words[sizeof(struct pbtrace_setting) / 4] = {};

		for (int i = 0; i < 12; i++) {
			__u32 choices[] = { 0, 0, 1, -1, rand_r(&seed) % 4096 };

			words[i] = choices[rand_r(&seed) % COUNT(choices)];
		}
		if (rand_r(&seed) % 8 == 0)
			command ^= 1U << rand_r(&seed) % 32;
		ioctl(fd, command, words);
	}
}

TEST_F_TIMEOUT(ioctls, random_calls_spoil_no_other_session, PATIENCE_SECONDS)
{
	int other = attach("");
	char pid[16];
	pid_t child;

	snprintf(pid, sizeof(pid), "%d", getpid());
	ASSERT_EQ(0, set(other, "own_syscalls", "1") ?: set(other, "pids", pid));
	ASSERT_EQ(0, set(other, "set_event", "syscalls:sys_enter_getppid"));
	ASSERT_EQ(0, set(other, "enable", "1"));
	child = fork();
	call_at_random(self->fd, !child);
	if (!child)
		_exit(0);
	make_syscalls(1000);
	EXPECT_EQ(0, wait_status(child));
	ASSERT_EQ(0, set(other, "enable", "0"));
	EXPECT_EQ(1000, status_of(other).events);
	EXPECT_EQ(0, status_of(other).lost);
}

TEST_F_TIMEOUT(ioctls, a_reader_that_never_releases_loses_only_its_own_events, PATIENCE_SECONDS)
{
	int other = attach("");

	ASSERT_EQ(0, set(other, "own_syscalls", "1"));
	ASSERT_EQ(0, set(other, "set_event", "raw_syscalls:sys_enter"));
	ASSERT_EQ(0, set(other, "enable", "1"));
	ASSERT_EQ(0, ioctl(self->fd, PBTRACE_CONSUME));
	make_syscalls(30000);
	EXPECT_LT(0, status_of(self->fd).lost);
	EXPECT_LT(30000, status_of(other).events);
	EXPECT_EQ(0, status_of(other).lost);
}

TEST_HARNESS_MAIN
