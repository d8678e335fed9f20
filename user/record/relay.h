/* SPDX-License-Identifier: GPL-2.0 */
/* Moves chunks to a file, on several threads if the machine has many CPUs. */
#ifndef PBTRACE_RELAY_H
#define PBTRACE_RELAY_H

#include <pthread.h>

#include "record/chunk.h"

/* Each callback runs on one thread at a time, but the two may run at once. */
struct relay {
	/* Fills in the next batch, and returns its length; 0 at the end. */
	size_t (*take)(void *from, struct chunk *batch, size_t max_bytes);
	void *from;
	/* Gets the batches in the order they were taken. */
	void (*write)(void *to, const struct chunk *batch, size_t count);
	void *to;
	bool compress;
};

/* Keeps this process off isolated CPUs, and starts its threads. Call it after any fork(). */
void relay_init(void);

/* One that leaves signals to the main thread. False if it cannot be started. */
bool start_thread(pthread_t *thread, void *(*run)(void *data), void *data);

/* Returns once everything is written. */
void relay_run(const struct relay *relay);

#endif
