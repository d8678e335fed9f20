// SPDX-License-Identifier: GPL-2.0
/*
 * syscall-storm PROCESSES CALLS: each process calls getsid() that often, while a
 * real-time one wakes at 10 kHz and preempts them.
 */
#include <error.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void wake_for_ever(void)
{
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 50 }))
		_exit(1);
	for (;;)
		usleep(100);
}

static void call(int count)
{
	while (count--)
		getsid(0);
	_exit(0);
}

int main(int argc, char **argv)
{
	pid_t waker;

	if (argc != 3)
		error(2, 0, "usage: syscall-storm PROCESSES CALLS");
	waker = fork();
	if (!waker)
		wake_for_ever();
	for (int i = 0; i < atoi(argv[1]); i++)
		if (!fork())
			call(atoi(argv[2]));
	for (int i = 0; i < atoi(argv[1]); i++)
		if (wait(NULL) == waker)
			error(1, 0, "the waker could not become real-time");
	return kill(waker, SIGKILL);
}
