/* SPDX-License-Identifier: MIT */
/*
 * A tally is a count together with its coverage: the time and the CPUs that it was counted over.
 * Tallies can be added over time or over CPUs. A rate is taken over the time that was really
 * covered, so a gap does not lower it, but a sum with a gap in it is marked as an estimate. All
 * zeros is an empty tally.
 */
#ifndef SCHEDTOP_MODEL_INTERVAL_TALLY_H
#define SCHEDTOP_MODEL_INTERVAL_TALLY_H

#include <stdint.h>

#include "model/value.h"

struct coverage {
	uint64_t span_ns; /* summed over the CPUs */
	uint32_t nr_cpus; /* 0 if nothing was measured */
	enum reason why;  /* why nothing was measured */
	bool estimate;
	bool close; /* as in struct value */
};

enum axis {
	OVER_TIME,
	OVER_CPUS
};

struct coverage coverage_of(uint64_t span_ns, enum reason why);
void coverage_add(struct coverage *total, const struct coverage *part, enum axis axis);

struct value coverage_total(const struct coverage *coverage, double sum);
/* Events per second, on all the CPUs together. */
struct value coverage_rate(const struct coverage *coverage, double sum);

struct tally {
	uint64_t sum;
	struct coverage coverage;
};

struct tally tally_of(uint64_t sum, uint64_t span_ns, bool estimate);
struct tally tally_missing(enum reason why);
void tally_add(struct tally *total, const struct tally *part, enum axis axis);

static inline bool tally_known(const struct tally *tally)
{
	return tally->coverage.nr_cpus > 0;
}

struct value tally_total(const struct tally *tally);
struct value tally_rate(const struct tally *tally);
/* For a tally of nanoseconds: the mean fraction of a CPU's time. */
struct value tally_share(const struct tally *tally);

/* Prints every digit of the sum. Going through a struct value would round it. */
struct short_string format_tally(const struct tally *tally);

#endif
