/* SPDX-License-Identifier: MIT */
/* Whether two means differ by more than their noise: the one test behind comparisons and diffs. */
#ifndef SCHEDTOP_MODEL_COMPARE_SIGNIFICANCE_H
#define SCHEDTOP_MODEL_COMPARE_SIGNIFICANCE_H

#include <stdbool.h>

struct estimate {
	double mean; /* good even if the rest is not known */
	double standard_error;
	double degrees_of_freedom;
	bool known;
};

struct significance {
	bool differs;
	bool has_ci95;	/* false if either mean is 0, or its noise is unknown */
	double ci95[2]; /* of the ratio */
};

/*
 * The half-width, in standard errors, of each of @nr_comparisons intervals that are to hold all
 * together 95% of the time (Bonferroni's correction).
 */
double student_t95(double degrees_of_freedom, int nr_comparisons);

/* The mean of @b over that of @a, for independent estimates. */
struct estimate estimates_ratio(struct estimate a, struct estimate b);

/* @ratio is from estimates_ratio(), or from series_ratio() if the two were measured in pairs. */
struct significance significance_test(struct estimate a, struct estimate b, struct estimate ratio,
				      int nr_comparisons);

#endif
