// SPDX-License-Identifier: GPL-2.0
/* hold_cpu MS: thread "hog" wakes thread "victim", then keeps it from their CPU for that long. */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>

static sem_t wake_up;

static void become(const char *name, int priority)
{
	prctl(PR_SET_NAME, name);
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ priority }))
		err(1, "sched_setscheduler");
}

static double now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static void *victim(void *unused)
{
	prctl(PR_SET_NAME, "victim");
	sem_wait(&wake_up);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	cpu_set_t cpus;
	double until;

	if (argc != 2)
		errx(2, "usage: hold_cpu MS");
	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
	sem_init(&wake_up, 0, 0);

	/* The victim inherits this priority, and runs until it waits once we step below it. */
	become("hog", 98);
	if (pthread_create(&thread, NULL, victim, NULL))
		errx(1, "cannot start a thread");
	become("hog", 97);
	become("hog", 99);

	sem_post(&wake_up);
	for (until = now_ms() + atof(argv[1]); now_ms() < until;)
		;
	return pthread_join(thread, NULL);
}
