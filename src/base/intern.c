// SPDX-License-Identifier: MIT
#include "base/intern.h"

#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "base/memory.h"
#include "base/util.h"

struct interned {
	struct interned *next; /* in its bucket */
	uint64_t hash;
	size_t size;
	size_t references;
	uint64_t last_set; /* the id of the last set to hold it, so that the set can skip repeats */
	bool permanent;
	max_align_t bytes[];
};

static struct {
	struct interned **buckets;
	size_t nr_buckets; /* a power of two */
	size_t count;
	size_t bytes;
} table;

static struct interned **bucket_of(uint64_t hash)
{
	return &table.buckets[hash & (table.nr_buckets - 1)];
}

static void link_copy(struct interned *copy)
{
	copy->next = *bucket_of(copy->hash);
	*bucket_of(copy->hash) = copy;
}

static void grow_table(void)
{
	struct interned **old = table.buckets;
	const size_t nr_old = table.nr_buckets;

	table.nr_buckets = MAX(2 * nr_old, 64);
	table.buckets = xcalloc(table.nr_buckets, sizeof(struct interned *));
	for (size_t i = 0; i < nr_old; i++) {
		for (struct interned *copy = old[i], *next; copy; copy = next) {
			next = copy->next;
			link_copy(copy);
		}
	}
	free(old);
}

static struct interned *find_or_add(const void *bytes, size_t size)
{
	const uint64_t hash = map_hash(bytes, size);
	struct interned *copy;

	if (table.count == table.nr_buckets)
		grow_table();
	for (copy = *bucket_of(hash); copy; copy = copy->next)
		if (copy->hash == hash && copy->size == size && !memcmp(copy->bytes, bytes, size))
			return copy;
	copy = xcalloc(1, sizeof(*copy) + size);
	copy->hash = hash;
	copy->size = size;
	memcpy(copy->bytes, bytes, size);
	link_copy(copy);
	table.count++;
	table.bytes += sizeof(*copy) + size;
	return copy;
}

static void remove_copy(struct interned *copy)
{
	struct interned **link = bucket_of(copy->hash);

	while (*link != copy)
		link = &(*link)->next;
	*link = copy->next;
	table.count--;
	table.bytes -= sizeof(*copy) + copy->size;
	free(copy);
}

const void *intern(const void *bytes, size_t size)
{
	struct interned *copy = find_or_add(bytes, size);

	copy->permanent = true;
	return copy->bytes;
}

const char *intern_text(const char *text)
{
	return intern(text, strlen(text) + 1);
}

void intern_forget_all(void)
{
	for (size_t i = 0; i < table.nr_buckets; i++)
		while (table.buckets[i])
			remove_copy(table.buckets[i]);
}

static const void *hold(struct intern_set *set, struct interned *copy)
{
	static uint64_t last_id;

	if (!set->id)
		set->id = ++last_id;
	if (copy->last_set != set->id) {
		copy->last_set = set->id;
		copy->references++;
		set->held = array_grow(set->held, set->count, sizeof(struct interned *));
		set->held[set->count++] = copy;
	}
	return copy->bytes;
}

const void *intern_in(struct intern_set *set, const void *bytes, size_t size)
{
	return hold(set, find_or_add(bytes, size));
}

const char *intern_text_in(struct intern_set *set, const char *text)
{
	return intern_in(set, text, strlen(text) + 1);
}

const void *intern_hold(struct intern_set *set, const void *copy)
{
	/* The union drops the const: only the bytes are constant, not the header before them. */
	union {
		const char *bytes;
		struct interned *header;
	} start = { copy };

	if (!copy)
		return NULL;
	start.bytes -= offsetof(struct interned, bytes);
	return hold(set, start.header);
}

void intern_hold_all(struct intern_set *set, const struct intern_set *other)
{
	for (size_t i = 0; i < other->count; i++)
		hold(set, other->held[i]);
}

void intern_set_free(struct intern_set *set)
{
	for (size_t i = 0; i < set->count; i++)
		if (!--set->held[i]->references && !set->held[i]->permanent)
			remove_copy(set->held[i]);
	free(set->held);
	*set = (struct intern_set){ 0 };
}

size_t intern_set_bytes(const struct intern_set *set)
{
	size_t bytes = 0;

	for (size_t i = 0; i < set->count; i++)
		bytes += sizeof(struct interned *) + sizeof(struct interned) + set->held[i]->size;
	return bytes;
}

size_t intern_bytes(void)
{
	return table.bytes;
}
