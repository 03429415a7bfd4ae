/* SPDX-License-Identifier: MIT */
/*
 * The mean of a series of ratios, and how far to trust it.
 *
 * One interval resembles the next, so the scatter of intervals understates the error of their
 * mean. Sums over long batches are nearly independent, and their scatter does not. A series keeps
 * a fixed number of batches and joins neighbours when they run out. Zero-initialise one.
 */
#ifndef SCHEDTOP_MODEL_COMPARE_SERIES_H
#define SCHEDTOP_MODEL_COMPARE_SERIES_H

#include <stdbool.h>
#include <stdint.h>

#include "model/compare/significance.h"

enum {
	SERIES_BATCHES = 32,
	/* A correlated series has no standard error until this many terms share its weight. */
	SERIES_LEAST_TERMS = 5
};

struct series {
	struct series_batch {
		double amount;
		double weight;
	} batches[SERIES_BATCHES];
	uint64_t nr_terms;
	uint8_t doublings; /* a full batch holds 2^doublings terms */
	bool independent;  /* set it for separate trials, of which two give an error */
};

void series_add(struct series *series, double amount, double weight);
/* The sum of the amounts over the sum of the weights; 0 for a series without weight. */
struct estimate series_estimate(const struct series *series);
/* The mean of @b over that of @a. The two must have had their terms added in step. */
struct estimate series_ratio(const struct series *a, const struct series *b);

#endif
