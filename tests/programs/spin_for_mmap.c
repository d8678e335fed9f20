// SPDX-License-Identifier: GPL-2.0
/* A real-time thread spins on CPU 1 while its sibling maps memory. Fails if that is held up. */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define SECONDS_MAX 30

static volatile bool spinning, mapped;

static void *spin(void *unused)
{
	time_t deadline = time(NULL) + SECONDS_MAX;
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(1, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus) ||
	    sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 50 }))
		err(1, "cannot become a real-time thread");
	for (spinning = true; !mapped;)
		if (time(NULL) > deadline)
			errx(1, "mmap() is held up");
	return NULL;
}

int main(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, spin, NULL);
	while (!spinning)
		usleep(1000);
	for (int i = 0; i < 20; i++) {
		usleep(5000);
		mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	}
	mapped = true;
	return pthread_join(thread, NULL);
}
