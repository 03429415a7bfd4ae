// SPDX-License-Identifier: MIT
#include "base/map.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

struct map_slot {
	uint64_t key;
	size_t position_plus_one; /* 0 marks a free slot */
};

static struct map_slot *find_slot(const struct map *map, uint64_t key)
{
	const uint64_t golden = UINT64_C(0x9e3779b97f4a7c15);
	size_t at = (size_t)((key ^ key >> 29) * golden >> 32);

	for (;; at++) {
		struct map_slot *slot = &map->slots[at & (map->capacity - 1)];

		if (!slot->position_plus_one || slot->key == key)
			return slot;
	}
}

static void grow(struct map *map)
{
	const struct map old = *map;

	map->capacity = old.capacity ? 2 * old.capacity : 16;
	map->slots = xcalloc(map->capacity, sizeof(*map->slots));
	for (size_t i = 0; i < old.capacity; i++)
		if (old.slots[i].position_plus_one)
			*find_slot(map, old.slots[i].key) = old.slots[i];
	free(old.slots);
}

bool map_get(const struct map *map, uint64_t key, size_t *position)
{
	const struct map_slot *slot = map->count ? find_slot(map, key) : NULL;

	if (!slot || !slot->position_plus_one)
		return false;
	*position = slot->position_plus_one - 1;
	return true;
}

/* The key's slot. If that is free, the caller must fill it. */
static struct map_slot *claim_slot(struct map *map, uint64_t key)
{
	struct map_slot *slot;

	if (2 * map->count >= map->capacity)
		grow(map);
	slot = find_slot(map, key);
	map->count += !slot->position_plus_one;
	return slot;
}

void map_set(struct map *map, uint64_t key, size_t position)
{
	*claim_slot(map, key) = (struct map_slot){ key, position + 1 };
}

size_t map_find_or_add(struct map *map, uint64_t key, size_t next)
{
	struct map_slot *slot = claim_slot(map, key);

	if (!slot->position_plus_one)
		*slot = (struct map_slot){ key, next + 1 };
	return slot->position_plus_one - 1;
}

bool map_add(struct map *map, uint64_t key)
{
	const size_t count = map->count;

	map_find_or_add(map, key, 0);
	return map->count > count;
}

void map_free(struct map *map)
{
	free(map->slots);
	*map = (struct map){ 0 };
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash + word) * UINT64_C(0xff51afd7ed558ccd);
	return hash ^ hash >> 31;
}

uint64_t map_hash(const void *memory, size_t size)
{
	const unsigned char *bytes = memory;
	uint64_t hash = size, word;
	size_t at = 0;

	/* Words that are zero are skipped for speed, since most of a CPU set is zeros. */
	for (; at + sizeof(word) <= size; at += sizeof(word)) {
		memcpy(&word, bytes + at, sizeof(word));
		if (word)
			hash = mix(mix(hash, at), word);
	}
	for (; at < size; at++)
		hash = mix(hash, bytes[at]);
	return hash;
}
