// SPDX-License-Identifier: GPL-2.0
/* Without privilege nothing can be read or enabled; with it, no mix of writes does harm. */
#include <ftw.h>

#include <kselftest_harness.h>

#include "attached.h"

#define USER 1000

static int files_seen;

static int opens(const char *path, const struct stat *stat, int type, struct FTW *ftw)
{
	files_seen += type == FTW_F;
	return type == FTW_F && (open(path, O_RDONLY) >= 0 || open(path, O_WRONLY) >= 0);
}

FIXTURE(access) {
};

FIXTURE_SETUP(access)
{
}

FIXTURE_TEARDOWN(access)
{
}

TEST_F_TIMEOUT(access, a_user_opens_no_file, PATIENCE_SECONDS)
{
	ASSERT_EQ(0, setresuid(USER, USER, USER));
	EXPECT_EQ(EACCES, ERRNO(open(DEVICE, O_RDONLY)));
	EXPECT_EQ(EACCES, ERRNO(open("/dev/pbtrace_marker", O_WRONLY)));
	EXPECT_EQ(0, nftw(ROOT, opens, 8, FTW_PHYS));
	EXPECT_LT(100, files_seen);
}

/* As when root's files were opened for it, or their modes were loosened. */
TEST_F_TIMEOUT(access, open_files_do_not_let_a_user_enable_anything, PATIENCE_SECONDS)
{
	int enable = open(DEFAULT "events/sched/enable", O_WRONLY);
	int create = open(ROOT "new_session", O_WRONLY), fd = attach("default");

	ASSERT_EQ(0, setresuid(USER, USER, USER));
	EXPECT_EQ(EPERM, ERRNO(write(enable, "1", 1)));
	EXPECT_EQ(EPERM, ERRNO(write(create, "mine", 4)));
	EXPECT_EQ(EPERM, set(fd, "set_event", "sched"));
	EXPECT_EQ(0, status_of(fd).nr_rings);
}

/* It keeps uid 0, so the files' modes let it in. */
TEST_F_TIMEOUT(access, root_of_a_user_namespace_is_refused, PATIENCE_SECONDS)
{
	ASSERT_EQ(0, unshare(CLONE_NEWUSER));
	EXPECT_EQ(EACCES, ERRNO(open(DEVICE, O_RDONLY)));
	EXPECT_EQ(EPERM, write_file(DEFAULT "set_event", "sched"));
}

TEST_F_TIMEOUT(access, a_write_that_sysfs_would_cut_is_refused, PATIENCE_SECONDS)
{
	char text[PBTRACE_VALUE_MAX + 2] = "";

	memset(text, 'a', sizeof(text) - 1);
	EXPECT_EQ(E2BIG, write_file(DEFAULT "set_event", text));
	EXPECT_EQ(E2BIG, write_file(DEFAULT "events/sched/sched_switch/filter", text));
}

static const struct {
	const char *file, *texts[3];
} writes[] = {
	{ "../../new_session", { "a", "a", "a/b" } },
	{ "../../delete_session", { "a", "default", "none" } },
	{ "enable", { "0", "1", "2" } },
	{ "mode", { "ring", "stream", "" } },
	{ "buffer_kb", { "256", "512", "-1" } },
	{ "set_event", { "sched:sched_switch,raw_syscalls:sys_exit", "", "printk:console" } },
	{ "events/sched/sched_waking/enable", { "0", "1", "1" } },
	{ "events/sched/sched_switch/filter", { "next_pid > 9", "0", "((" } },
	{ "pids", { "1", "", "x" } },
	{ "follow", { "0", "1", "\xff" } },
	{ "cpus", { "0", "", "999" } },
	{ "cgroup", { "/", "", "/none" } },
	{ "fire", { "now", "%s%n", "" } },
};

static bool write_at_random(unsigned int seed)
{
	unsigned int accepted = 0;

	for (int turn = 0; turn < 100; turn++) {
		size_t which = rand_r(&seed) % COUNT(writes);
		const char *session = which < 2 || rand_r(&seed) % 2 ? "default" : "a";
		char path[128], text[64];
		int fd = rand_r(&seed) % 4 ? -1 : attach(session);

		snprintf(path, sizeof(path), ROOT "sessions/%s/%s", session, writes[which].file);
		snprintf(text, sizeof(text), "%s\n", writes[which].texts[rand_r(&seed) % 3]);
		accepted += !write_file(path, text);
		ioctl(fd, PBTRACE_CONSUME);
		ioctl(fd, PBTRACE_FLUSH);
		close(fd);
	}
	return accepted;
}

TEST_F_TIMEOUT(access, random_concurrent_writes_leave_it_working, PATIENCE_SECONDS)
{
	pid_t writers[4];
	int fd;

	for (size_t i = 0; i < COUNT(writers); i++) {
		writers[i] = fork();
		if (!writers[i])
			_exit(!write_at_random(i));
	}
	for (size_t i = 0; i < COUNT(writers); i++)
		EXPECT_EQ(0, wait_status(writers[i]));

	fd = start_session("raw_syscalls:sys_exit");
	make_syscalls(100);
	EXPECT_LE(100, status_of(fd).events);
}

TEST_HARNESS_MAIN
