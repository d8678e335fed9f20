// SPDX-License-Identifier: GPL-2.0
/* stir FOLDER: a little of everything, so that many kinds of event fire. */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#define SIZE (128 * 1024)
#define MUST(call) must(call, #call)

static char data[SIZE];

static long must(long result, const char *call)
{
	if (result == -1)
		err(1, "%s", call);
	return result;
}

static void use_files(void)
{
	int fd = MUST(open("file", O_RDWR | O_CREAT, 0600));
	char *map;

	MUST(flock(fd, LOCK_EX));
	MUST(lockf(fd, F_LOCK, 10));
	MUST(write(fd, data, SIZE));
	MUST(fsync(fd));
	posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
	map = (char *)MUST((long)mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0));
	memset(map, 1, SIZE / 4);
	MUST(munmap(map, SIZE));
	MUST(fallocate(fd, 0, SIZE, SIZE));
	MUST(fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 8192, 8192));
	/* Not every file system has them. */
	fsetxattr(fd, "user.stir", data, 500, 0);
	MUST(ftruncate(fd, 100));
	MUST(mkdir("folder", 0700));
	MUST(rename("file", "folder/file"));
	MUST(syncfs(fd));
	MUST(close(fd));
	MUST(unlink("folder/file"));
	MUST(rmdir("folder"));
}

static void use_loopback(int family, int type)
{
	union {
		struct sockaddr any;
		struct sockaddr_in in;
		struct sockaddr_in6 in6;
	} address = { .any.sa_family = family };
	int server = MUST(socket(family, type, 0)), client = MUST(socket(family, type, 0));
	socklen_t size = sizeof(address);
	int peer;

	if (family == AF_INET)
		address.in.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	else
		address.in6.sin6_addr = in6addr_loopback;
	MUST(bind(server, &address.any, size));
	MUST(getsockname(server, &address.any, &size));
	if (type == SOCK_STREAM)
		MUST(listen(server, 1));
	MUST(connect(client, &address.any, size));
	peer = MUST(type == SOCK_STREAM ? accept(server, NULL, NULL) : dup(server));
	for (int i = 0; i < 3; i++) {
		MUST(write(client, data, 1000));
		MUST(read(peer, data, SIZE));
	}
	/* Closing with this unread resets a connection, and drops a datagram. */
	MUST(write(client, data, 1));
	close(peer);
	close(server);
	close(client);
}

static void on_signal(int number)
{
}

static void use_processes(void)
{
	pid_t child = MUST(fork());

	if (!child) {
		prctl(PR_SET_NAME, "renamed");
		execlp("true", "true", NULL);
		err(1, "true");
	}
	MUST(waitpid(child, NULL, 0));
	signal(SIGALRM, on_signal);
	MUST(setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 20000 }, { 0, 2000 } }, NULL));
	pause();
	MUST(setitimer(ITIMER_REAL, &(struct itimerval){}, NULL));
}

int main(int argc, char **argv)
{
	if (argc != 2 || chdir(argv[1]))
		errx(2, "usage: stir FOLDER");
	use_files();
	use_loopback(AF_INET, SOCK_STREAM);
	if (!access("/proc/net/if_inet6", F_OK))
		use_loopback(AF_INET6, SOCK_STREAM);
	use_loopback(AF_INET, SOCK_DGRAM);
	use_processes();
	return 0;
}
