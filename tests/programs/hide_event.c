// SPDX-License-Identifier: GPL-2.0
/* hide_event ID PROGRAM...: runs it while a BPF program keeps that event from perf. */
#include <err.h>
#include <linux/bpf.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct bpf_insn return_0[] = { { BPF_ALU64 | BPF_MOV | BPF_K }, { BPF_JMP | BPF_EXIT } };
	struct perf_event_attr counter = { .type = PERF_TYPE_TRACEPOINT, .size = sizeof(counter) };
	static union bpf_attr load;
	int status;

	if (argc < 3)
		errx(2, "usage: hide_event ID PROGRAM...");
	counter.config = atoi(argv[1]);
	load.prog_type = BPF_PROG_TYPE_TRACEPOINT;
	load.insn_cnt = 2;
	load.insns = (uintptr_t)return_0;
	load.license = (uintptr_t)"GPL";
	if (ioctl(syscall(SYS_perf_event_open, &counter, -1, 0, -1, 0), PERF_EVENT_IOC_SET_BPF,
		  (int)syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof(load))))
		err(1, "cannot attach the program");
	if (!fork()) {
		execvp(argv[2], argv + 2);
		err(1, "%s", argv[2]);
	}
	return wait(&status) < 0 || status;
}
