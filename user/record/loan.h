/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Saving rings from where they are, while a thread stands by to copy them if the
 * writers come close. So a snapshot is cheap, and yet a slow disk costs no past.
 */
#ifndef PBTRACE_LOAN_H
#define PBTRACE_LOAN_H

#include <pthread.h>

#include "record/rings.h"

struct loan {
	struct rings *rings;
	struct rings_copy rescued;
	pthread_t watcher;
	bool watched, over;
};

/* Until loan_end(), @rings is the watcher's to change. */
void loan_begin(struct loan *loan, struct rings *rings, struct rings_copy *borrowed);

/* Whether what was read from the borrowed chunks is right. If not, @copy takes their place. */
bool loan_end(struct loan *loan, struct rings_copy *copy);

#endif
