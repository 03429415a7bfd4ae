// SPDX-License-Identifier: MIT
/* How one figure of a side differs from the baseline's, and whether that is more than noise. */
#include <math.h>

#include "model/compare/comparison.h"

/* Less than this is no difference to act on, however steady it is. */
#define LEAST_CHANGE 0.01

/* The two means of one figure, and their ratio. */
struct evidence {
	struct estimate a, b, ratio;
};

static const struct series *series_of(const struct compare_history *history,
				      const struct metric *figure)
{
	return compare_counter_of(figure) >= 0 ? &history->counters[figure->argument]
					       : &history->metrics[figure->argument];
}

static struct estimate stated_estimate(const struct compare_side *side, const struct metric *figure)
{
	const int counter = compare_counter_of(figure);
	const double mean = value_or(metric_value(figure, side), 0);
	const double noise = counter >= 0 ? side->noise[counter] : 0;

	return (struct estimate){ mean, mean * noise, side->nr_runs - 1,
				  noise > 0 && side->nr_runs > 1 };
}

static struct evidence gather(const struct comparison *comparison, int side,
			      const struct metric *figure)
{
	const struct series *a = series_of(&comparison->histories[SIDE_A], figure);
	const struct series *b = series_of(&comparison->histories[side], figure);
	struct evidence evidence;

	if (comparison->kind != COMPARISON_FILES)
		return (struct evidence){ series_estimate(a), series_estimate(b),
					  series_ratio(a, b) };
	evidence.a = stated_estimate(&comparison->sides[SIDE_A], figure);
	evidence.b = stated_estimate(&comparison->sides[side], figure);
	evidence.ratio = estimates_ratio(evidence.a, evidence.b);
	return evidence;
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

	if (a.why || b.why)
		return missing_change(a.why ? a.why : b.why);
	evidence = gather(comparison, side, figure);
	test = significance_test(evidence.a, evidence.b, evidence.ratio, comparison->nr_sides - 1);
	if (evidence.a.mean > 0)
		change.ratio = value_estimate(evidence.ratio.mean, a.estimate || b.estimate);
	else if (evidence.a.known)
		change.ratio = value_missing(REASON_NO_EVENTS);
	change.has_ci95 = test.has_ci95;
	change.ci95[0] = test.ci95[0];
	change.ci95[1] = test.ci95[1];
	change.finding = weigh(&evidence, test.differs, comparison->kind);
	return change;
}
