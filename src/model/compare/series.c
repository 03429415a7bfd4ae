// SPDX-License-Identifier: MIT
#include "model/compare/series.h"

#include <math.h>
#include <stddef.h>

#include "base/util.h"

enum {
	/* A few long groups cost some width, through Student's t, and buy independence. */
	FEW_GROUPS = SERIES_LEAST_TERMS,
	MORE_GROUPS = 8,
	TERMS_FOR_MORE_GROUPS = 256
};

/* Beyond this a drift cannot be told from noise, and the correction grows without bound. */
#define MOST_CORRELATION 0.9

static size_t count_batches(const struct series *series)
{
	return series->nr_terms ? (size_t)((series->nr_terms - 1) >> series->doublings) + 1 : 0;
}

static void join(struct series_batch *batch, struct series_batch other)
{
	batch->amount += other.amount;
	batch->weight += other.weight;
}

void series_add(struct series *series, double amount, double weight)
{
	if (series->nr_terms >> series->doublings == SERIES_BATCHES) {
		for (size_t i = 1; i < SERIES_BATCHES; i++) {
			const struct series_batch batch = series->batches[i];

			series->batches[i] = (struct series_batch){ 0 };
			join(&series->batches[i / 2], batch);
		}
		series->doublings++;
	}
	join(&series->batches[series->nr_terms++ >> series->doublings],
	     (struct series_batch){ amount, weight });
}

static size_t count_groups(const struct series *series)
{
	if (series->independent)
		return count_batches(series);
	return series->nr_terms < TERMS_FOR_MORE_GROUPS ? FEW_GROUPS : MORE_GROUPS;
}

static struct series_batch group_total(const struct series *series, size_t group, size_t groups)
{
	const size_t count = count_batches(series);
	struct series_batch sum = { 0 };

	for (size_t i = group * count / groups; i < (group + 1) * count / groups; i++)
		join(&sum, series->batches[i]);
	return sum;
}

static struct series_batch total(const struct series *series)
{
	return group_total(series, 0, 1);
}

/* A mean that comes mostly from one stretch of time has little to be checked against. */
static bool has_error(const struct series *series)
{
	const size_t groups = count_groups(series);

	if (series->independent)
		return series->nr_terms >= 2;
	for (size_t i = 0; i < groups; i++)
		if (2 * group_total(series, i, groups).weight > total(series).weight)
			return false;
	return series->nr_terms >= SERIES_LEAST_TERMS;
}

/* One burst that both share would cancel, and pass for a perfectly steady ratio. */
static bool share_one_burst(const struct series *a, const struct series *b)
{
	const size_t groups = count_groups(a);

	for (size_t i = 0; i < groups && !a->independent; i++)
		if (2 * group_total(a, i, groups).amount > total(a).amount &&
		    2 * group_total(b, i, groups).amount > total(b).amount)
			return true;
	return false;
}

/* Adds how far each batch pulls the mean from where it ends up, times @factor. */
static void add_residuals(const struct series *series, double factor, double *residuals)
{
	const struct series_batch sum = total(series);

	for (size_t i = 0; i < count_batches(series); i++) {
		const struct series_batch *batch = &series->batches[i];
		const double expected = sum.amount / sum.weight * batch->weight;

		residuals[i] += factor * (batch->amount - expected) / sum.weight;
	}
}

/*
 * Of each residual with the next. A short series understates it by about (1 + 3r) / count. Too low
 * a figure does more harm than too high, so half of its standard error is added as well.
 */
static double correlation(const double *residuals, size_t count)
{
	double squares = 0, products = 0, r;

	for (size_t i = 0; i < count; i++) {
		squares += residuals[i] * residuals[i];
		products += i ? residuals[i] * residuals[i - 1] : 0;
	}
	r = squares > 0 ? products / squares : 0;
	r += (1 + 3 * r) / (double)count + 0.5 / sqrt((double)count);
	return CLAMP(r, 0, MOST_CORRELATION);
}

/* The variance of a sum of @length terms, correlated by r^lag, over that of independent ones. */
static double inflation(double r, double length)
{
	return (1 + r) / (1 - r) - 2 * r * (1 - pow(r, length)) / (length * (1 - r) * (1 - r));
}

/* The factor by which groups that are still correlated make the variance look too small. */
static double understatement(double r, double batches, double groups)
{
	const double whole = inflation(r, batches);

	return whole * (groups - 1) / (groups * inflation(r, batches / groups) - whole);
}

static double grouped_variance(const double *residuals, size_t count, size_t groups)
{
	double variance = 0;

	for (size_t group = 0; group < groups; group++) {
		const size_t first = group * count / groups, end = (group + 1) * count / groups;
		double sum = 0;

		for (size_t i = first; i < end; i++)
			sum += residuals[i];
		/* A group draws the mean towards itself, in proportion to its size. */
		variance += sum * sum / (1 - (double)(end - first) / (double)count);
	}
	return variance;
}

static struct estimate with_error(double mean, const double *residuals, const struct series *series)
{
	const size_t count = count_batches(series);
	const size_t groups = count_groups(series);
	double variance;

	if (!has_error(series))
		return (struct estimate){ .mean = mean };
	variance = grouped_variance(residuals, count, groups);
	if (!series->independent)
		variance *= understatement(correlation(residuals, count), (double)count,
					   (double)groups);
	return (struct estimate){ mean, sqrt(variance), (double)groups - 1, true };
}

struct estimate series_estimate(const struct series *series)
{
	const struct series_batch sum = total(series);
	double residuals[SERIES_BATCHES] = { 0 };

	if (sum.weight <= 0)
		return (struct estimate){ 0 };
	add_residuals(series, 1, residuals);
	return with_error(sum.amount / sum.weight, residuals, series);
}

/* Batch is set against batch, so that what both felt cancels, and what they fought over does not.
 */
struct estimate series_ratio(const struct series *a, const struct series *b)
{
	const struct series_batch sum_a = total(a), sum_b = total(b);
	double residuals[SERIES_BATCHES] = { 0 };
	double mean_a, ratio;

	if (sum_a.amount <= 0 || sum_a.weight <= 0 || sum_b.weight <= 0)
		return (struct estimate){ 0 };
	if (!has_error(b) || share_one_burst(a, b))
		return estimates_ratio(series_estimate(a), series_estimate(b));
	mean_a = sum_a.amount / sum_a.weight;
	ratio = sum_b.amount / sum_b.weight / mean_a;
	add_residuals(b, 1 / mean_a, residuals);
	add_residuals(a, -ratio / mean_a, residuals);
	return with_error(ratio, residuals, a);
}
