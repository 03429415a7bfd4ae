// SPDX-License-Identifier: MIT
#include "model/compare/significance.h"

#include <math.h>

#include "base/util.h"

#define ERROR_RATE 0.05
/* The normal distribution's 95% quantile, rounded down. No quantile of Student's t is less. */
#define LEAST_T 1.95
/* Past this the quantile no longer changes, and lgamma() loses digits. */
#define MOST_DEGREES 1e6
/* Two steady series have no error, and their means may still differ by this share. */
#define ROUNDING 1e-9

static double log_beta(double a, double b)
{
	return lgamma(a) + lgamma(b) - lgamma(a + b);
}

/* The regularised incomplete beta function, by a power series that is quick for x up to 1/2. */
static double incomplete_beta(double x, double a, double b)
{
	double sum = 0, term = 1;

	for (int k = 0; term > 1e-15 * sum; k++) {
		sum += term;
		term *= x * (a + b + k) / (a + 1 + k);
	}
	return sum * exp(a * log(x) + b * log1p(-x) - log_beta(a, b)) / a;
}

/* The chance that Student's t with @n degrees of freedom lies further from 0 than @t. */
static double both_tails(double t, double n)
{
	const double x = n / (n + t * t);

	return x < 0.5 ? incomplete_beta(x, n / 2, 0.5) : 1 - incomplete_beta(1 - x, 0.5, n / 2);
}

static double density(double t, double n)
{
	return exp(-(n + 1) / 2 * log1p(t * t / n) - log_beta(n / 2, 0.5)) / sqrt(n);
}

/* Newton's method. The tail is convex, so from below it never overshoots. */
double student_t95(double degrees_of_freedom, int nr_comparisons)
{
	const double n = CLAMP(degrees_of_freedom, 1, MOST_DEGREES);
	const double rate = ERROR_RATE / MAX(nr_comparisons, 1);
	double t = LEAST_T, step;

	do {
		step = (both_tails(t, n) - rate) / (2 * density(t, n));
		t += step;
	} while (step > 1e-6 * t);
	return t;
}

/* Of b - factor * a, with Welch's degrees of freedom. */
static struct estimate difference(struct estimate a, struct estimate b, double factor)
{
	const double of_a = pow(factor * a.standard_error, 2), of_b = pow(b.standard_error, 2);
	const double variance = of_a + of_b;
	struct estimate result = { b.mean - factor * a.mean, sqrt(variance), 1,
				   a.known && b.known };

	if (result.known && variance > 0)
		result.degrees_of_freedom = 1 / (pow(of_a / variance, 2) / a.degrees_of_freedom +
						 pow(of_b / variance, 2) / b.degrees_of_freedom);
	return result;
}

struct estimate estimates_ratio(struct estimate a, struct estimate b)
{
	struct estimate ratio;

	if (a.mean <= 0)
		return (struct estimate){ 0 };
	ratio = difference(a, b, b.mean / a.mean);
	ratio.mean = b.mean / a.mean;
	ratio.standard_error /= a.mean;
	return ratio;
}

/* Welch's test, for when there is no ratio. */
static bool gap_is_clear(struct estimate a, struct estimate b, int nr_comparisons)
{
	const double rounding = ROUNDING * fabs(a.mean);
	const struct estimate gap = difference(a, b, 1);

	return gap.known && fabs(gap.mean) > student_t95(gap.degrees_of_freedom, nr_comparisons) *
							     gap.standard_error +
						     rounding;
}

struct significance significance_test(struct estimate a, struct estimate b, struct estimate ratio,
				      int nr_comparisons)
{
	struct significance result = { 0 };

	/* Symmetric in the logarithm, so that swapping the two cannot change the answer. */
	if (ratio.known && ratio.mean > 0) {
		const double factor = exp(student_t95(ratio.degrees_of_freedom, nr_comparisons) *
					  ratio.standard_error / ratio.mean);

		result.has_ci95 = isfinite(ratio.mean * factor);
		result.ci95[0] = ratio.mean / factor;
		result.ci95[1] = ratio.mean * factor;
	}
	result.differs = result.has_ci95
				 ? result.ci95[0] > 1 + ROUNDING || result.ci95[1] < 1 - ROUNDING
				 : gap_is_clear(a, b, nr_comparisons);
	return result;
}
