/* SPDX-License-Identifier: MIT */
/*
 * Sets of CPUs. A set is a kilobyte and a machine has few different ones, so anything that is
 * stored many times over holds a pointer from cpuset_intern(): equal sets share one address.
 */
#ifndef SCHEDTOP_BASE_CPUMASK_H
#define SCHEDTOP_BASE_CPUMASK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/buffer.h"

enum {
	MAX_CPUS = 8192,
	CPUSET_WORDS = MAX_CPUS / 64
};

struct cpuset {
	uint64_t words[CPUSET_WORDS];
};

static inline void cpuset_add(struct cpuset *set, int cpu)
{
	set->words[cpu / 64] |= UINT64_C(1) << (cpu % 64);
}

static inline bool cpuset_has(const struct cpuset *set, int cpu)
{
	return cpu >= 0 && cpu < MAX_CPUS && set->words[cpu / 64] >> (cpu % 64) & 1;
}

/* The first member that is @from or above, or -1. */
int cpuset_next(const struct cpuset *set, int from);

#define cpuset_for_each(cpu, set) \
	for (int cpu = cpuset_next(set, 0); (cpu) >= 0; (cpu) = cpuset_next(set, (cpu) + 1))

int cpuset_count(const struct cpuset *set);
bool cpuset_empty(const struct cpuset *set);
bool cpuset_equal(const struct cpuset *a, const struct cpuset *b);
bool cpuset_intersects(const struct cpuset *a, const struct cpuset *b);
void cpuset_or(struct cpuset *set, const struct cpuset *other);
void cpuset_and(struct cpuset *set, const struct cpuset *other);
void cpuset_remove(struct cpuset *set, const struct cpuset *other);

/* "0-3,8", which may be empty, and "ff,00000001". Both fail on a CPU past MAX_CPUS. */
bool cpuset_parse_list(struct cpuset *set, const char *text, size_t length);
bool cpuset_parse_mask(struct cpuset *set, const char *text, size_t length);

/* Replaces the buffer's contents with the whole list, and returns its text. */
const char *cpuset_list(const struct cpuset *set, struct buffer *buffer);

struct cpuset_label {
	char text[32];
};

/* The list for people to read: a long one ends in "...". */
struct cpuset_label cpuset_label(const struct cpuset *set);

const struct cpuset *cpuset_intern(const struct cpuset *set);

#endif
