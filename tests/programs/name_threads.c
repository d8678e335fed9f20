// SPDX-License-Identifier: GPL-2.0
/*
 * name_threads NAME... [-- PROGRAM...]: for each NAME, runs a thread that takes
 * that name and ends, and prints "TID PID". A last thread then executes PROGRAM.
 */
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static void *take_name(void *name)
{
	prctl(PR_SET_NAME, name);
	dprintf(STDOUT_FILENO, "%d %d\n", gettid(), getpid());
	return NULL;
}

static void *execute(void *argv)
{
	execvp(*(char **)argv, argv);
	err(1, "exec");
}

static void in_thread(void *(*function)(void *), void *argument)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, function, argument) || pthread_join(thread, NULL))
		errx(1, "cannot run a thread");
}

int main(int argc, char **argv)
{
	for (argv++; *argv && strcmp(*argv, "--"); argv++)
		in_thread(take_name, *argv);
	if (*argv)
		in_thread(execute, argv + 1);
	return 0;
}
