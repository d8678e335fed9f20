// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/message.h"
#include "read/base/pool.h"

#define ITEM_OVERHEAD 80

struct pool_item {
	struct pool_item *next;
	uint64_t data[];
};

void *pool_alloc(struct pool *pool, size_t size)
{
	struct pool_item *item = must(calloc(1, sizeof(*item) + size));

	item->next = pool->items;
	pool->items = item;
	pool->size += size + ITEM_OVERHEAD;
	return item->data;
}

char *pool_name(struct pool *pool, struct text name)
{
	size_t size = MIN(name.size, POOL_NAME_MAX);

	return memcpy(pool_alloc(pool, size + 1), name.data, size);
}

void pool_free(struct pool *pool)
{
	while (pool->items) {
		struct pool_item *item = pool->items;

		pool->items = item->next;
		free(item);
	}
	pool->size = 0;
}

void *array_extend(void *array, size_t count, size_t element_size)
{
	if (count & (count - 1))
		return array;
	return must(reallocarray(array, 2 * count ?: 1, element_size));
}
