// SPDX-License-Identifier: MIT
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

#include "base/util.h"

enum {
	FIRST_CAPACITY = 4
};

static void *checked(void *memory)
{
	if (!memory) {
		fputs("schedtop: out of memory\n", stderr);
		abort();
	}
	return memory;
}

void *xcalloc(size_t count, size_t size)
{
	return checked(calloc(MAX(count, 1), size));
}

void *xreallocarray(void *memory, size_t count, size_t size)
{
	return checked(reallocarray(memory, MAX(count, 1), size));
}

void *xmemdup(const void *memory, size_t count, size_t size)
{
	void *copy = xreallocarray(NULL, count, size);

	return count ? memcpy(copy, memory, count * size) : copy;
}

char *xstrdup(const char *text)
{
	return checked(strdup(text));
}

FILE *xopen_memstream(char **text, size_t *length)
{
	return checked(open_memstream(text, length));
}

void *array_grow(void *array, size_t count, size_t size)
{
	if (!count || (count >= FIRST_CAPACITY && !(count & (count - 1))))
		array = xreallocarray(array, MAX(2 * count, FIRST_CAPACITY), size);
	memset((char *)array + count * size, 0, size);
	return array;
}

int order_by_int(const void *a, const void *b)
{
	return ORDER(*(const int *)a, *(const int *)b);
}

void array_sort(void *array, size_t count, size_t size, order_fn order)
{
	if (count)
		qsort(array, count, size, order);
}

void *array_find(const void *key, const void *array, size_t count, size_t size, order_fn order)
{
	return count ? bsearch(key, array, count, size, order) : NULL;
}

void *array_find_or_insert(int key, void *address, size_t *count, size_t size)
{
	char *array, *place;

	memcpy((void *)&array, address, sizeof(array));
	place = array_find(&key, array, *count, size, order_by_int);
	if (place)
		return place;
	array = array_grow(array, *count, size);
	memcpy(address, (const void *)&array, sizeof(array));
	place = array + (*count)++ * size;
	for (; place > array && order_by_int(place - size, &key) > 0; place -= size)
		memcpy(place, place - size, size);
	memset(place, 0, size);
	return memcpy(place, &key, sizeof(key));
}
