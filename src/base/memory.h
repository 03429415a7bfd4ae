/* SPDX-License-Identifier: MIT */
/*
 * Allocation that cannot fail. Readers refuse input past their limits before they allocate for
 * it, so running out of memory is not an error that callers could do anything about.
 */
#ifndef SCHEDTOP_BASE_MEMORY_H
#define SCHEDTOP_BASE_MEMORY_H

#include <stddef.h>
#include <stdio.h>

void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xreallocarray(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
void *xmemdup(const void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
FILE *xopen_memstream(char **text, size_t *length) __attribute__((returns_nonnull));

/* Makes room for element [count] and zeroes it. The capacity is implied by the count. */
void *array_grow(void *array, size_t count, size_t size) __attribute__((returns_nonnull));

/* Appends a zeroed element to an array that only this macro has grown; gives its address. */
#define ARRAY_APPEND(array, count) \
	((array) = array_grow(array, count, sizeof(*(array))), &(array)[(count)++])

/* Wrappers of qsort() and bsearch() that accept the NULL of an empty array, which libc's do not. */
typedef int (*order_fn)(const void *a, const void *b);
/* For ints, and for structures that begin with one, for which a bare int serves as a key. */
int order_by_int(const void *a, const void *b);
void array_sort(void *array, size_t count, size_t size, order_fn order);
void *array_find(const void *key, const void *array, size_t count, size_t size, order_fn order);
/* For ARRAY_FIND_OR_INSERT(). @address is that of the pointer to the array. */
void *array_find_or_insert(int key, void *address, size_t *count, size_t size)
	__attribute__((returns_nonnull));

#define ARRAY_SORT(array, count, order) array_sort(array, count, sizeof(*(array)), order)
#define ARRAY_FIND(key, array, count, order) array_find(key, array, count, sizeof(*(array)), order)
/* In an array kept in order_by_int(): the element with that key, which is added zeroed if new. */
#define ARRAY_FIND_OR_INSERT(key, array, count) \
	array_find_or_insert(key, (void *)&(array), &(count), sizeof(*(array)))

#endif
