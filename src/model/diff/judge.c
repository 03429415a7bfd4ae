// SPDX-License-Identifier: MIT
#include "model/diff/judge.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "model/diff/rows.h"
#include "model/diff/warnings.h"

/* Counts this small differ by a third from chance alone. */
#define FEW_EVENTS 30
/* A change weighs half its size at this many events, and all of it at many more. */
#define HALF_WEIGHT_EVENTS 200
/* A change is noise only if its interval excludes a rise and a fall by this factor. */
#define LARGE_FACTOR 2.0

/* Gives DIFF_UNTESTED for a row that is worth a test. */
static enum diff_verdict first_verdict(const struct diff_row *row)
{
	if (diff_row_why(row))
		return DIFF_UNAVAILABLE;
	if (row->old.means[row->basis].number == row->new.means[row->basis].number)
		return DIFF_SAME;
	return MAX(row->old.events, row->new.events) < FEW_EVENTS ? DIFF_FEW : DIFF_UNTESTED;
}

static void measure_change(struct diff_row *row)
{
	const struct value old = row->old.means[row->basis], new = row->new.means[row->basis];
	const double events = row->old.events + row->new.events;

	row->verdict = first_verdict(row);
	row->change_pct = value_ratio(new, old);
	row->change_pct.number = 100 * (row->change_pct.number - 1);
	if (row->verdict == DIFF_SAME)
		row->change_pct = value_of(0);
	if (row->verdict >= DIFF_SAME)
		row->weight = 0;
	else
		row->weight *= fabs(new.number - old.number) / (new.number + old.number) * events /
			       (events + HALF_WEIGHT_EVENTS);
}

/*
 * Two or three runs can agree by luck, and Welch's test then trusts their mean far too much. So
 * the side with fewer runs is taken to scatter at least as much as the other, for its size.
 */
static struct estimate estimate_of(const struct diff *diff, const struct diff_figure *figure,
				   const struct diff_figure *other, enum diff_basis basis)
{
	const struct estimate theirs = diff_figure_estimate(other, basis);
	struct estimate ours = diff_figure_estimate(figure, basis);

	if (diff_is_of_two_runs(diff) && basis == PER_SECOND)
		return figure->over_time;
	if (figure->nr_runs < other->nr_runs && theirs.mean > 0)
		ours.standard_error =
			fmax(ours.standard_error,
			     theirs.standard_error * ours.mean / theirs.mean *
				     sqrt((double)other->nr_runs / (double)figure->nr_runs));
	return ours;
}

static void allow_for_rounding(struct significance *test, double rounding)
{
	if (!test->has_ci95 || rounding == 0)
		return;
	test->ci95[0] /= 1 + rounding;
	test->ci95[1] *= 1 + rounding;
	test->differs = test->ci95[0] > 1 || test->ci95[1] < 1;
}

static void test_change(const struct diff *diff, struct diff_row *row, int nr_comparisons)
{
	const struct estimate old = estimate_of(diff, &row->old, &row->new, row->basis);
	const struct estimate new = estimate_of(diff, &row->new, &row->old, row->basis);
	const struct significance *test = &row->test;

	if (row->verdict != DIFF_UNTESTED || !old.known || !new.known)
		return;
	row->test = significance_test(old, new, estimates_ratio(old, new), nr_comparisons);
	allow_for_rounding(&row->test, row->rounding);
	if (test->differs)
		row->verdict = DIFF_REAL;
	else if (test->has_ci95 && test->ci95[0] > 1 / LARGE_FACTOR && test->ci95[1] < LARGE_FACTOR)
		row->verdict = DIFF_NOISE;
	else
		row->verdict = DIFF_INCONCLUSIVE;
}

/* The rows share 1 / @nr_shares of the 5% chance of a false alarm. */
static void judge_table(const struct diff *diff, const struct diff_table *table, int nr_shares)
{
	struct diff_row *rows = table->rows;
	int nr_tests = 0;

	for (size_t i = 0; i < table->count; i++) {
		rows[i].serial = i;
		rows[i].basis = rows[i].table == DIFF_COUNTERS ? diff->basis : PER_RUN;
		measure_change(&rows[i]);
		nr_tests += rows[i].verdict == DIFF_UNTESTED;
	}
	for (size_t i = 0; i < table->count; i++)
		test_change(diff, &rows[i], nr_tests * nr_shares);
}

static int largest_first(const void *left, const void *right)
{
	const struct diff_row *a = left, *b = right;

	if (a->verdict != b->verdict)
		return ORDER(a->verdict, b->verdict);
	return a->weight != b->weight ? ORDER(b->weight, a->weight) : ORDER(a->serial, b->serial);
}

/* The few rows on the command matter most, so they get as large a share as a hundred counters. */
void diff_make(struct diff *diff)
{
	const struct diff_table *counters = &diff->tables[DIFF_COUNTERS];
	int nr_shares = 1;

	diff_add_rows(diff);
	diff_add_warnings(diff);
	for (int id = 0; id < DIFF_COUNTERS && !diff_is_of_two_runs(diff); id++)
		nr_shares += diff->tables[id].count > 0;
	for (int id = 0; id < NR_DIFF_TABLES; id++)
		judge_table(diff, &diff->tables[id], nr_shares);
	ARRAY_SORT(counters->rows, counters->count, largest_first);
}
