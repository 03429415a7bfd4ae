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

struct estimate {
	double mean; /* good even if the rest is not known; 0 for a series without weight */
	double standard_error;
	double degrees_of_freedom;
	bool known;
};

void series_add(struct series *series, double amount, double weight);
/* The sum of the amounts over the sum of the weights. */
struct estimate series_estimate(const struct series *series);
/* The mean of @b over that of @a. The two must have had their terms added in step. */
struct estimate series_ratio(const struct series *a, const struct series *b);

/* The half-width of a 95% interval, in standard errors. */
double student_t95(double degrees_of_freedom);
/* The mean of @b over that of @a, for independent estimates. */
struct estimate estimates_ratio(struct estimate a, struct estimate b);
/* Welch's test at 95%. False unless both are known. */
bool estimates_differ(struct estimate a, struct estimate b);

#endif
