/* SPDX-License-Identifier: GPL-2.0 */
/* Allocations that are counted and freed together. All zeros is an empty pool. */
#ifndef PBTRACE_READ_POOL_H
#define PBTRACE_READ_POOL_H

#include "read/base/text.h"

struct pool {
	struct pool_item *items;
	size_t size;	/* with an allowance for malloc() and for a slot in a map */
};

/* Zeroed. */
void *pool_alloc(struct pool *pool, size_t size);

/* A terminated copy of at most POOL_NAME_MAX bytes of @name. */
#define POOL_NAME_MAX 1024
char *pool_name(struct pool *pool, struct text name);

void pool_free(struct pool *pool);

/* Makes room for one more in an array of @count elements that only this has allocated. */
void *array_extend(void *array, size_t count, size_t element_size);

#endif
