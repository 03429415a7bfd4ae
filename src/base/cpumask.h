/* SPDX-License-Identifier: MIT */
/*
 * Sets of CPUs. A set is a kilobyte and a machine has few different ones, so anything that is
 * stored many times over holds a pointer from cpumask_intern(): equal sets share one address.
 */
#ifndef SCHEDTOP_BASE_CPUMASK_H
#define SCHEDTOP_BASE_CPUMASK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/buffer.h"

enum {
	MAX_CPUS = 8192,
	CPUMASK_WORDS = MAX_CPUS / 64
};

struct cpumask {
	uint64_t words[CPUMASK_WORDS];
};

static inline void cpumask_add(struct cpumask *set, int cpu)
{
	set->words[cpu / 64] |= UINT64_C(1) << (cpu % 64);
}

static inline bool cpumask_has(const struct cpumask *set, int cpu)
{
	return cpu >= 0 && cpu < MAX_CPUS && set->words[cpu / 64] >> (cpu % 64) & 1;
}

/* The first member that is @from or above, or -1. */
int cpumask_next(const struct cpumask *set, int from);

#define cpumask_for_each(cpu, set) \
	for (int cpu = cpumask_next(set, 0); (cpu) >= 0; (cpu) = cpumask_next(set, (cpu) + 1))

int cpumask_count(const struct cpumask *set);
bool cpumask_empty(const struct cpumask *set);
bool cpumask_equal(const struct cpumask *a, const struct cpumask *b);
bool cpumask_intersects(const struct cpumask *a, const struct cpumask *b);
void cpumask_or(struct cpumask *set, const struct cpumask *other);
void cpumask_and(struct cpumask *set, const struct cpumask *other);
void cpumask_remove(struct cpumask *set, const struct cpumask *other);

/*
 * These parse a list such as "0-3,8", which may be empty, and a mask such as "ff,00000001". Both
 * fail on a CPU number of MAX_CPUS or more.
 */
bool cpumask_parse_list(struct cpumask *set, const char *text, size_t length);
bool cpumask_parse_mask(struct cpumask *set, const char *text, size_t length);

/* Replaces the buffer's contents with the whole list, and returns its text. */
const char *cpumask_list(const struct cpumask *set, struct buffer *buffer);

struct cpumask_label {
	char text[32];
};

/* The list for people to read: a long one ends in "...". */
struct cpumask_label cpumask_label(const struct cpumask *set);

const struct cpumask *cpumask_intern(const struct cpumask *set);

#endif
