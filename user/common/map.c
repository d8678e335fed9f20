// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "common/map.h"
#include "common/message.h"

static void grow(struct map *map)
{
	struct map old = *map;

	map->capacity = 2 * old.capacity ?: 16;
	map->slots = must(calloc(map->capacity, sizeof(*map->slots)));
	for (size_t i = 0; i < old.capacity; i++)
		if (old.slots[i].value)
			*map_find(map, old.slots[i].key) = old.slots[i];
	free(old.slots);
}

void map_put(struct map *map, uint64_t key, void *value)
{
	struct map_slot *slot;

	if (2 * map->count >= map->capacity)
		grow(map);
	slot = map_find(map, key);
	map->count += !slot->value;
	*slot = (struct map_slot){ key, value };
}

void *map_take(struct map *map, uint64_t key)
{
	size_t mask = map->capacity - 1, hole;
	void *value = map_get(map, key);

	if (!value)
		return NULL;
	/* A search stops at a free slot, so whatever probed past the hole moves into it. */
	hole = map_find(map, key) - map->slots;
	for (size_t at = (hole + 1) & mask; map->slots[at].value; at = (at + 1) & mask) {
		if (((at - map_home(map, map->slots[at].key)) & mask) >= ((at - hole) & mask)) {
			map->slots[hole] = map->slots[at];
			hole = at;
		}
	}
	map->slots[hole].value = NULL;
	map->count--;
	return value;
}

void map_clear(struct map *map, void (*release)(void *value))
{
	for (size_t i = 0; release && i < map->capacity; i++)
		if (map->slots[i].value)
			release(map->slots[i].value);
	free(map->slots);
	*map = (struct map){};
}
