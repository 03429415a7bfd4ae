// SPDX-License-Identifier: MIT
/* How one figure of a side differs from the baseline's, and whether that is more than noise. */
#include <math.h>

#include "model/compare/comparison.h"

/* Less than this is no difference to act on, however steady it is. */
#define LEAST_CHANGE 0.01

/* A few terms may agree by chance, so a narrow interval counts only from this many on. */
#define LEAST_PRECISE_TERMS 10

/* The two means of one figure, and their ratio. */
struct evidence {
	struct estimate a, b, ratio;
};

static const struct series *series_of(const struct compare_history *history,
				      const struct metric *figure)
{
	if (figure == &compare_elapsed)
		return &history->elapsed;
	return compare_counter_of(figure) >= 0 ? &history->counters[figure->argument]
					       : &history->metrics[figure->argument];
}

static struct estimate stated_estimate(const struct compare_side *side, const struct metric *figure)
{
	const int counter = compare_counter_of(figure);
	const double mean = value_or(metric_value(figure, side), 0);
	const double noise = counter >= 0		  ? side->noise[counter]
			     : figure == &compare_elapsed ? side->elapsed_noise
							  : 0;

	return (struct estimate){ mean, mean * noise, side->nr_runs - 1,
				  noise > 0 && side->nr_runs > 1 };
}

static struct evidence gather(const struct comparison *comparison, int side,
			      const struct metric *figure)
{
	const struct compare_side *sides = comparison->sides;
	const struct series *a = series_of(&comparison->histories[SIDE_A], figure);
	const struct series *b = series_of(&comparison->histories[side], figure);
	struct evidence evidence = { .a = series_estimate(a), .b = series_estimate(b) };

	if (sides[SIDE_A].session == sides[side].session && a->nr_terms == b->nr_terms &&
	    (a->nr_terms || comparison->kind == COMPARISON_LIVE)) {
		evidence.ratio = series_ratio(a, b);
		return evidence;
	}
	if (!a->nr_terms)
		evidence.a = stated_estimate(&sides[SIDE_A], figure);
	if (!b->nr_terms)
		evidence.b = stated_estimate(&sides[side], figure);
	evidence.ratio = estimates_ratio(evidence.a, evidence.b);
	return evidence;
}

/*
 * A percentile is of all the waits together, and no mean of the terms. Their scatter gives only its
 * relative error, which is never less than the histogram's.
 */
static void recentre(struct evidence *evidence, double a, double b)
{
	struct estimate *const estimates[] = { &evidence->a, &evidence->b, &evidence->ratio };
	const double means[] = { a, b, a > 0 ? b / a : 0 };

	for (size_t i = 0; i < ARRAY_SIZE(estimates); i++) {
		struct estimate *estimate = estimates[i];
		const double share =
			estimate->mean > 0 ? estimate->standard_error / estimate->mean : 0;

		estimate->mean = means[i];
		estimate->standard_error = means[i] * hypot(share, 0.5 / BUCKETS_PER_DOUBLING);
	}
}

static enum change_finding weigh(const struct evidence *evidence, bool differs,
				 enum comparison_kind kind)
{
	const double a = evidence->a.mean, b = evidence->b.mean;
	const bool tested = evidence->a.known && evidence->b.known;

	if (!tested && kind == COMPARISON_LIVE)
		return CHANGE_TOO_EARLY;
	if (a == 0 && b == 0)
		return CHANGE_BOTH_ZERO;
	if (a == b || fabs(b - a) < LEAST_CHANGE * a)
		return CHANGE_UNCLEAR;
	if (!tested)
		return CHANGE_UNTESTED;
	return differs ? CHANGE_CLEAR : CHANGE_UNCLEAR;
}

static struct value comparable_value(const struct compare_side *side, const struct metric *figure)
{
	const int counter = compare_counter_of(figure);

	return counter >= 0 && side->lower_bound[counter] ? value_missing(REASON_LOWER_BOUND)
							  : metric_value(figure, side);
}

static struct change missing_change(enum reason why)
{
	struct change change = { .ratio = value_missing(why) };

	if (why == REASON_TOO_SHORT)
		change.finding = CHANGE_TOO_EARLY;
	else if (why == REASON_LOWER_BOUND)
		change.finding = CHANGE_LOWER_BOUND;
	return change;
}

struct change comparison_change(const struct comparison *comparison, int side,
				const struct metric *figure)
{
	const struct value a = comparable_value(&comparison->sides[SIDE_A], figure);
	const struct value b = comparable_value(&comparison->sides[side], figure);
	struct change change = { .ratio = value_ratio(b, a) };
	struct significance test;
	struct evidence evidence;

	/* Running processes are watched for the same time. */
	if (figure == &compare_elapsed && comparison->kind == COMPARISON_LIVE)
		return missing_change(REASON_NOT_RECORDED);
	if (a.why || b.why)
		return missing_change(a.why ? a.why : b.why);
	/* A maximum is one event, which has no interval. */
	if (figure == &compare_metrics[COMPARE_WAIT_MAX]) {
		change.finding = CHANGE_UNTESTED;
		return change;
	}
	evidence = gather(comparison, side, figure);
	if (figure == &compare_metrics[COMPARE_WAIT_P99])
		recentre(&evidence, a.number, b.number);
	test = significance_test(evidence.a, evidence.b, evidence.ratio, comparison->nr_sides - 1);
	if (evidence.a.mean > 0)
		change.ratio = value_estimate(evidence.ratio.mean, a.estimate || b.estimate);
	else if (evidence.a.known)
		change.ratio = value_missing(REASON_NO_EVENTS);
	else if (comparison->any_exited) /* The totals are of different spans. */
		change.ratio = value_missing(REASON_EXITED);
	change.tested = evidence.a.known && evidence.b.known;
	change.has_ci95 = test.has_ci95;
	change.ci95[0] = test.ci95[0];
	change.ci95[1] = test.ci95[1];
	change.finding = weigh(&evidence, test.differs, comparison->kind);
	return change;
}

/* A command that is run alone, to be saved, has only the interval of its own mean. */
static double own_margin_pct(const struct comparison *comparison, const struct metric *figure)
{
	const struct estimate own =
		series_estimate(series_of(&comparison->histories[SIDE_A], figure));

	if (!own.known || own.mean <= 0)
		return INFINITY;
	return 100 * student_t95(own.degrees_of_freedom, 1) * own.standard_error / own.mean;
}

double comparison_margin_pct(const struct comparison *comparison, const struct metric *figure)
{
	double widest = comparison->nr_sides == 1 ? own_margin_pct(comparison, figure) : 0;

	for (int side = SIDE_B; side < comparison->nr_sides; side++) {
		const struct change change = comparison_change(comparison, side, figure);

		widest = fmax(widest, change.has_ci95
					      ? 100 * (change.ci95[1] / change.ratio.number - 1)
					      : INFINITY);
	}
	return widest;
}

bool comparison_is_precise(const struct comparison *comparison, const struct metric *figure,
			   double pct)
{
	return series_of(&comparison->histories[comparison->nr_sides - 1], figure)->nr_terms >=
		       LEAST_PRECISE_TERMS &&
	       comparison_margin_pct(comparison, figure) <= pct;
}
