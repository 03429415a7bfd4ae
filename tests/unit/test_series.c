// SPDX-License-Identifier: MIT
#include "tests/unit/unit.h"

#include "base/util.h"
#include "model/compare/statistics.h"

TEST(student_t_matches_the_tables)
{
	assert_near(student_t95(1, 1), 12.706, 0.001);
	assert_near(student_t95(4, 1), 2.776, 0.001);
	assert_near(student_t95(5, 1), 2.571, 0.001);
	assert_near(student_t95(10, 1), 2.228, 0.001);
	assert_near(student_t95(30, 1), 2.042, 0.001);
	assert_near(student_t95(1e9, 1), 1.960, 0.001);
	/* Five comparisons take the 99% quantile, and fifty the 99.9%. */
	assert_near(student_t95(1, 5), 63.657, 0.001);
	assert_near(student_t95(9, 5), 3.250, 0.001);
	assert_near(student_t95(120, 50), 3.373, 0.001);
}

TEST(too_few_terms_give_a_mean_and_no_error)
{
	struct series series = { 0 };

	assert_false(series_estimate(&series).known);
	for (int i = 1; i < SERIES_LEAST_TERMS; i++)
		series_add(&series, 3 * i, i);
	assert_false(series_estimate(&series).known);
	assert_near(series_estimate(&series).mean, 3, 1e-12);
	series_add(&series, 3, 1);
	assert_true(series_estimate(&series).known);
}

TEST(joining_batches_loses_nothing)
{
	struct series series = { 0 };

	for (int i = 1; i <= 100000; i++) {
		series_add(&series, i, 2);
		if (i < 200 || i == 100000)
			assert_near(series_estimate(&series).mean, (i + 1) / 4.0, 1e-9);
	}
}

TEST(independent_trials_get_the_textbook_error)
{
	const double trials[] = { 2, 4, 4, 4, 5, 5, 7, 9 };
	struct series series = { .independent = true };

	for (size_t i = 0; i < ARRAY_SIZE(trials); i++)
		series_add(&series, trials[i], 1);
	assert_near(series_estimate(&series).standard_error, sqrt(32.0 / 7 / 8), 1e-12);
	assert_near(series_estimate(&series).degrees_of_freedom, 7, 0);
}

TEST(what_both_sides_feel_cancels_in_their_ratio)
{
	struct series a = { 0 }, b = { 0 };

	for (int i = 0; i < 50; i++) {
		series_add(&a, 1 + i % 13, 1);
		series_add(&b, 3 * (1 + i % 13), 1);
	}
	assert_true(series_estimate(&a).standard_error > 0.1);
	assert_near(series_ratio(&a, &b).mean, 3, 1e-12);
	assert_near(series_ratio(&a, &b).standard_error, 0, 1e-9);
}

static bool differ(struct estimate a, struct estimate b)
{
	return estimates_differ(a, b, 1);
}

/* Equal errors of 1, with 5 degrees each, give 10 degrees and a threshold of 2.228 * sqrt(2). */
TEST(welch_draws_the_line_where_the_tables_do)
{
	const struct estimate a = { 1000, 1, 5, true };

	assert_false(differ(a, (struct estimate){ 1003.14, 1, 5, true }));
	assert_true(differ(a, (struct estimate){ 1003.16, 1, 5, true }));
	assert_true(differ(a, (struct estimate){ 996.84, 1, 5, true }));
	assert_false(differ(a, (struct estimate){ .mean = 100 }));
}

TEST(steady_series_differ_only_if_their_means_do)
{
	const struct estimate a = { 0.3, 0, 4, true };

	assert_false(differ(a, (struct estimate){ 0.1 + 0.2, 0, 4, true }));
	assert_true(differ(a, (struct estimate){ 0.4, 0, 4, true }));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(student_t_matches_the_tables),
		cmocka_unit_test(too_few_terms_give_a_mean_and_no_error),
		cmocka_unit_test(joining_batches_loses_nothing),
		cmocka_unit_test(independent_trials_get_the_textbook_error),
		cmocka_unit_test(what_both_sides_feel_cancels_in_their_ratio),
		cmocka_unit_test(welch_draws_the_line_where_the_tables_do),
		cmocka_unit_test(steady_series_differ_only_if_their_means_do),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
