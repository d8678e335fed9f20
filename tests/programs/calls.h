/* SPDX-License-Identifier: GPL-2.0 */
/* calls [PROGRAM]: make known system calls, or become PROGRAM. Built for 64 and 32 bits. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A path in a page that is mapped, but that nothing has touched. */
static const char *cold_path(void)
{
	int fd = memfd_create("path", 0);

	if (pwrite(fd, "/calls/cold", 12, 0) != 12)
		_exit(1);
	return mmap(NULL, 12, PROT_READ, MAP_PRIVATE, fd, 0);
}

int main(int argc, char **argv)
{
	struct statx status;

	if (argc > 1)
		syscall(SYS_execveat, AT_FDCWD, argv[1], argv + 1, NULL, 0);
	syscall(SYS_write, -1, "", 0);
	syscall(SYS_getppid);
	syscall(-1);
	syscall(99999);
	syscall(SYS_openat, AT_FDCWD, "/calls/open", O_RDONLY, 0);
	syscall(SYS_openat, AT_FDCWD, cold_path(), O_RDONLY, 0);
	syscall(SYS_openat, AT_FDCWD, NULL, O_RDONLY, 0);
	syscall(SYS_statx, AT_FDCWD, "/calls/stat", 0, 0, &status);
	syscall(SYS_execve, "/calls/exec", NULL, NULL);
	syscall(SYS_openat, AT_FDCWD, "/dev/null", O_RDONLY, 0);
	return 0;
}
