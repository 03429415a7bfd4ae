/* SPDX-License-Identifier: MIT */
/* Constants and one-line helpers that every layer uses. */
#ifndef SCHEDTOP_BASE_UTIL_H
#define SCHEDTOP_BASE_UTIL_H

#include <stdint.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
/* An empty array may be NULL, to which C forbids adding even 0. */
#define ARRAY_END(array, count) ((count) ? (array) + (count) : (array))
#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first), nonnull(string)))

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CLAMP(x, low, high) MAX(low, MIN(x, high))
/* The three-way result that qsort() wants, without the overflow of a subtraction. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

static inline double seconds(uint64_t ns)
{
	return (double)ns / (double)NS_PER_S;
}

/* Rounds to the nearest count. It is safe for any number that a damaged file may hold. */
static inline uint64_t round_to_u64(double number)
{
	return number > 0 ? (uint64_t)MIN(number + 0.5, 0x1p63) : 0;
}

/* How far a counter that should only rise has risen. */
static inline uint64_t clamped_delta(uint64_t from, uint64_t to)
{
	return to > from ? to - from : 0;
}

#endif
