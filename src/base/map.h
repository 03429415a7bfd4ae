/* SPDX-License-Identifier: MIT */
/* A hash table from 64-bit keys to positions in some array. Zero-initialise one to begin. */
#ifndef SCHEDTOP_BASE_MAP_H
#define SCHEDTOP_BASE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct map {
	struct map_slot *slots;
	size_t capacity;
	size_t count;
};

bool map_get(const struct map *map, uint64_t key, size_t *position);
void map_set(struct map *map, uint64_t key, size_t position);
/* Gives the key's position, which is set to @next if the key is new. */
size_t map_find_or_add(struct map *map, uint64_t key, size_t next);
/* For a map that serves as a set. Returns whether the key is new. */
bool map_add(struct map *map, uint64_t key);
void map_free(struct map *map);

static inline bool map_has(const struct map *map, uint64_t key)
{
	size_t unused;

	return map_get(map, key, &unused);
}

/* A key for any bytes. Different bytes can get the same one, though hardly by chance. */
uint64_t map_hash(const void *memory, size_t size);

static inline uint64_t map_pair(int high, int low)
{
	return (uint64_t)(uint32_t)high << 32 | (uint32_t)low;
}

/*
 * A key for a pair of addresses. Real addresses are aligned and close together, so two pairs are
 * most unlikely to get the same key.
 */
static inline uint64_t map_addresses(const void *a, const void *b)
{
	return (uintptr_t)a * UINT64_C(0x9e3779b97f4a7c15) + (uintptr_t)b;
}

#endif
