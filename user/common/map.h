/* SPDX-License-Identifier: GPL-2.0 */
/* A hash table from 64-bit keys to pointers. All zeros is an empty one. */
#ifndef PBTRACE_MAP_H
#define PBTRACE_MAP_H

#include <stddef.h>
#include <stdint.h>

struct map_slot {
	uint64_t key;
	void *value;	/* NULL in a free slot */
};

struct map {
	struct map_slot *slots;
	size_t capacity;
	size_t count;
};

static inline size_t map_home(const struct map *map, uint64_t key)
{
	return key * 0x9e3779b97f4a7c15ULL >> (__builtin_clzll(map->capacity) + 1);
}

/* The slot that holds @key, or the free one where it belongs. */
static inline struct map_slot *map_find(const struct map *map, uint64_t key)
{
	size_t at = map_home(map, key);

	while (map->slots[at].value && map->slots[at].key != key)
		at = (at + 1) & (map->capacity - 1);
	return &map->slots[at];
}

static inline void *map_get(const struct map *map, uint64_t key)
{
	return map->count ? map_find(map, key)->value : NULL;
}

void map_put(struct map *map, uint64_t key, void *value);

/* Removes @key and returns its value, if any. */
void *map_take(struct map *map, uint64_t key);

/* Empties the map. @release, unless NULL, gets each value. */
void map_clear(struct map *map, void (*release)(void *value));

#endif
