// SPDX-License-Identifier: MIT
/* How one figure of a side differs from the baseline's, and whether that is more than noise. */
#include <math.h>

#include "model/compare/comparison.h"

/* Less than this is no difference to act on, however steady it is. */
#define LEAST_CHANGE 0.01

/* A few terms may agree by chance, so a narrow interval counts only from this many on. */
#define LEAST_PRECISE_TERMS 10

#define NORMAL_Z95 1.96
/* With fewer, the interval of a p99 would end beyond the longest wait. */
#define LEAST_P99_WAITS 400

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
 * How many waits fall short of the true p99 is binomial. So its 95% interval lies between two
 * ranks, whatever the distribution, and their distance gives the relative error.
 */
static double p99_rank_error(const struct side_waits *waits)
{
	struct bucket_count room[NR_BUCKETS];
	const struct histogram all = side_waits_histogram(waits, room);
	const double reach = NORMAL_Z95 * sqrt(0.99 * 0.01 / (double)all.count);

	return log((1 + (double)histogram_percentile_ns(&all, 0.99 + reach)) /
		   (1 + (double)histogram_percentile_ns(&all, 0.99 - reach))) /
	       (2 * NORMAL_Z95);
}

/*
 * A percentile is of all the waits together, and no mean of the terms. Their scatter gives only its
 * relative error, which is never less than that of its rank or of the histogram.
 */
static void recentre(struct estimate *estimate, double mean, double rank_error)
{
	const double share = estimate->mean > 0 ? estimate->standard_error / estimate->mean : 0;

	estimate->mean = mean;
	estimate->standard_error =
		mean * hypot(fmax(share, rank_error), 0.5 / BUCKETS_PER_DOUBLING);
}

static void recentre_on_p99(struct evidence *evidence, const struct comparison *comparison,
			    int side)
{
	const double a = comparison->sides[SIDE_A].waits[WAITS_P99_S].number;
	const double b = comparison->sides[side].waits[WAITS_P99_S].number;
	const double error_a = p99_rank_error(&comparison->histories[SIDE_A].waits);
	const double error_b = p99_rank_error(&comparison->histories[side].waits);

	recentre(&evidence->a, a, error_a);
	recentre(&evidence->b, b, error_b);
	recentre(&evidence->ratio, a > 0 ? b / a : 0, hypot(error_a, error_b));
}

const char *comparison_why_no_interval(const struct comparison *comparison, int side,
				       const struct metric *figure)
{
	const double waits = fmin(value_or(comparison->sides[SIDE_A].waits[WAITS_COUNT], 0),
				  value_or(comparison->sides[side].waits[WAITS_COUNT], 0));

	if (figure == &compare_metrics[COMPARE_WAIT_MAX])
		return "a maximum has no interval; try wait_p99_s";
	if (figure == &compare_metrics[COMPARE_WAIT_P99] && waits < LEAST_P99_WAITS)
		return "a p99 has no interval under 400 waits a side; measure for longer, or try mean_wait_s";
	return NULL;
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
	if (comparison_why_no_interval(comparison, side, figure)) {
		change.finding = CHANGE_UNTESTED;
		return change;
	}
	evidence = gather(comparison, side, figure);
	if (figure == &compare_metrics[COMPARE_WAIT_P99])
		recentre_on_p99(&evidence, comparison, side);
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
