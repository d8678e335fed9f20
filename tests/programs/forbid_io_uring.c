// SPDX-License-Identifier: GPL-2.0
/* forbid_io_uring setup|enter PROGRAM...: runs it under a seccomp filter, as containers do. */
#include <err.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static int forbid(unsigned int number)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, steps });
}

int main(int argc, char **argv)
{
	if (argc < 3)
		errx(2, "usage: forbid_io_uring setup|enter PROGRAM...");
	if (!forbid(strcmp(argv[1], "setup") ? SYS_io_uring_enter : SYS_io_uring_setup))
		execvp(argv[2], argv + 2);
	err(1, "%s", argv[2]);
}
