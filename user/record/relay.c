// SPDX-License-Identifier: GPL-2.0
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "record/compress.h"
#include "record/module.h"
#include "record/relay.h"
#include "record/write.h"

#define THREADS_MAX		8
#define CPUS_PER_THREAD		4
#define BATCH_BYTES		(2 << 20)
/* Each thread holds the result for one batch in memory. */
#define COMPRESSED_BATCH_BYTES	(512 << 10)

/* Guards the variables below, and is held across take(). */
static pthread_mutex_t lock;
static pthread_cond_t more_to_take = PTHREAD_COND_INITIALIZER;
static pthread_cond_t batch_written = PTHREAD_COND_INITIALIZER;
static const struct relay *running;	/* until it has nothing left to take */
static uint64_t nr_taken, nr_written;

static void await_written(uint64_t count)
{
	while (nr_written != count)
		pthread_cond_wait(&batch_written, &lock);
}

/* Batches reach the file in turn, so that a recorder that is killed leaves no hole. */
static void move_batch(const struct relay *relay, struct chunk *batch, size_t count)
{
	uint64_t turn = nr_taken++;
	void *packets;

	pthread_mutex_unlock(&lock);
	packets = relay->compress ? compress_chunks(batch, count) : NULL;
	pthread_mutex_lock(&lock);
	await_written(turn);
	pthread_mutex_unlock(&lock);

	relay->write(relay->to, batch, count);
	free(packets);

	pthread_mutex_lock(&lock);
	nr_written++;
	pthread_cond_broadcast(&batch_written);
}

/* With the lock held, which it drops while it works. */
static void move_batches(void)
{
	struct chunk batch[BATCH_CHUNKS];

	while (running) {
		size_t max_bytes = running->compress ? COMPRESSED_BATCH_BYTES : BATCH_BYTES;
		size_t count = running->take(running->from, batch, max_bytes);

		if (!count) {
			running = NULL;
			return;
		}
		/* While there is little to do, the other threads sleep on. */
		if (total_size(batch, count) >= max_bytes)
			pthread_cond_signal(&more_to_take);
		move_batch(running, batch, count);
	}
}

void relay_run(const struct relay *relay)
{
	pthread_mutex_lock(&lock);
	running = relay;
	move_batches();
	await_written(nr_taken);
	pthread_mutex_unlock(&lock);
}

static void *help(void *unused)
{
	write_init();
	pthread_mutex_lock(&lock);
	for (;;) {
		move_batches();
		pthread_cond_wait(&more_to_take, &lock);
	}
	return NULL;
}

static void remove_listed_cpus(cpu_set_t *cpus, const char *path)
{
	char *list = read_text(path), *rest = list, *range;

	while ((range = strsep(&rest, ","))) {
		unsigned int first, last;
		int found = sscanf(range, "%u-%u", &first, &last);

		if (found == 1)
			last = first;
		while (found > 0 && first <= last) {
			CPU_CLR(first, cpus);
			first++;
		}
	}
	free(list);
}

bool start_thread(pthread_t *thread, void *(*run)(void *data), void *data)
{
	sigset_t all, before;
	int err;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	err = pthread_create(thread, NULL, run, data);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return !err;
}

void relay_init(void)
{
	pthread_t thread;
	cpu_set_t cpus;

	pthread_mutex_init(&lock, NULL);
	CPU_ZERO(&cpus);
	sched_getaffinity(0, sizeof(cpus), &cpus);
	remove_listed_cpus(&cpus, "/sys/devices/system/cpu/isolated");
	remove_listed_cpus(&cpus, "/sys/devices/system/cpu/nohz_full");
	/* This fails if the user has put us on isolated CPUs alone, which is theirs to choose. */
	sched_setaffinity(0, sizeof(cpus), &cpus);
	write_init();

	/* The threads inherit those CPUs. Fewer will do. */
	for (int i = 1; i < THREADS_MAX && i < CPU_COUNT(&cpus) / CPUS_PER_THREAD; i++)
		start_thread(&thread, help, NULL);
}
