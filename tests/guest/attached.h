/* SPDX-License-Identifier: GPL-2.0 */
/* What the guest tests do with /dev/pbtrace and sysfs, through the public ABI alone. */
#ifndef ATTACHED_H
#define ATTACHED_H

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <pbtrace/abi.h>

#define DEVICE	"/dev/pbtrace"
#define ROOT	"/sys/kernel/pbtrace/"
#define DEFAULT	ROOT "sessions/default/"

#define COUNT(array) (sizeof(array) / sizeof(*(array)))
/* Nothing here takes long, but a guest on a busy host is slow. */
#define PATIENCE_SECONDS 600

/* 0, or the errno of a call that returned -1. */
#define ERRNO(call) ((long)(call) == -1 ? errno : 0)

/* To a new private session if @name is empty. */
static inline int attach(const char *name)
{
	struct pbtrace_attach request = { PBTRACE_ABI_VERSION };
	int fd = open(DEVICE, O_RDWR);

	strcpy(request.name, name);
	if (!ioctl(fd, PBTRACE_ATTACH, &request))
		return fd;
	close(fd);
	return -1;
}

static inline int set(int fd, const char *name, const char *value)
{
	struct pbtrace_setting setting = {};

	strcpy(setting.name, name);
	strcpy(setting.value, value);
	return ERRNO(ioctl(fd, PBTRACE_SET, &setting));
}

/* A private session of the smallest size that records @events, the caller's too. */
static inline int start_session(const char *events)
{
	int fd = attach("");

	if (!set(fd, "buffer_kb", "256") && !set(fd, "own_syscalls", "1") &&
	    !set(fd, "set_event", events) && !set(fd, "enable", "1"))
		return fd;
	close(fd);
	return -1;
}

static inline struct pbtrace_status status_of(int fd)
{
	struct pbtrace_status status = {};

	ioctl(fd, PBTRACE_STATUS, &status);
	return status;
}

/* CPU 0's. */
static inline struct pbtrace_ring *map_ring(int fd)
{
	return mmap(NULL, status_of(fd).ring_size, PROT_READ, MAP_SHARED, fd, 0);
}

static inline int release(int fd, __u64 position)
{
	struct pbtrace_cpu request = { .value = position };

	return ERRNO(ioctl(fd, PBTRACE_RELEASE, &request));
}

static inline __u64 head_of(const struct pbtrace_ring *ring)
{
	return __atomic_load_n(&ring->head, __ATOMIC_ACQUIRE);
}

static inline int write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);
	int err = fd < 0 ? errno : ERRNO(write(fd, text, strlen(text)));

	close(fd);
	return err;
}

static inline int stay_on_cpu0(void)
{
	cpu_set_t only = {};

	CPU_SET(0, &only);
	return sched_setaffinity(0, sizeof(only), &only);
}

static inline void make_syscalls(unsigned int count)
{
	while (count--)
		getppid();
}

static inline int wait_status(pid_t child)
{
	int status = -1;

	waitpid(child, &status, 0);
	return status;
}

#endif
