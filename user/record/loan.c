// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "record/loan.h"
#include "record/relay.h"

#define WATCH_PERIOD_US 1000

static void *watch(void *data)
{
	struct loan *loan = data;

	while (!__atomic_load_n(&loan->over, __ATOMIC_RELAXED)) {
		if (rings_loan_endangered(loan->rings)) {
			rings_copy_loan(loan->rings, &loan->rescued);
			break;
		}
		usleep(WATCH_PERIOD_US);
	}
	return NULL;
}

void loan_begin(struct loan *loan, struct rings *rings, struct rings_copy *borrowed)
{
	*loan = (struct loan){ .rings = rings };
	rings_borrow(rings, borrowed);
	loan->watched = start_thread(&loan->watcher, watch, loan);
	if (!loan->watched)
		rings_copy_loan(rings, &loan->rescued);
}

bool loan_end(struct loan *loan, struct rings_copy *copy)
{
	__atomic_store_n(&loan->over, true, __ATOMIC_RELAXED);
	if (loan->watched)
		pthread_join(loan->watcher, NULL);
	if (!loan->rescued.memory) {
		if (rings_loan_intact(loan->rings))
			return true;
		rings_copy_loan(loan->rings, &loan->rescued);
	}
	*copy = loan->rescued;
	return false;
}
