// SPDX-License-Identifier: MIT
/* --fail-above, --precision and the warnings about runs, on simulated runs with a fixed seed. */
#include "tests/unit/unit.h"

#include <stdlib.h>

#include "model/compare/limit.h"
#include "model/compare/verdict.h"
#include "report/compare_rows.h"

enum {
	TRIALS = 1000,
	RUNS = 10,
	INTERVALS = 30 /* both as by default */
};

static const struct metric *const cpu_time = &compare_counters[COMPARE_TASK_CLOCK];
static unsigned short seed[3] = { 1, 2, 3 };
static struct comparison *comparison;
static struct verdict verdict;
static struct error why;

static double normal(void)
{
	const double radius = sqrt(-2 * log(1 - erand48(seed)));

	return radius * cos(2 * M_PI * erand48(seed));
}

static void start(enum comparison_kind kind, int nr_sides)
{
	free(comparison);
	comparison = comparison_new(kind, nr_sides);
}

static void add_run(int side, double cpu_s, const struct side_waits *waits)
{
	struct compare_process run;

	compare_process_init(&run);
	run.alive_ns = round_to_u64(cpu_s * 1e9);
	compare_count_set(&run.counts[COMPARE_TASK_CLOCK], run.alive_ns, 0, 0);
	if (waits)
		run.waits = *waits;
	comparison_add_run(comparison, side, &run);
}

/* Run times lean to the slow side, and a round's runs share part of their noise. */
static void add_round(double last_sides_factor)
{
	const double shared = 0.05 * normal();

	for (int side = 0; side < comparison->nr_sides; side++) {
		const double factor = side == comparison->nr_sides - 1 ? last_sides_factor : 1;

		add_run(side,
			factor * (exp(shared + 0.05 * normal()) - 0.03 * log(1 - erand48(seed))),
			NULL);
	}
}

static bool any_fails(const struct metric *figure, double pct)
{
	bool failed = false;

	for (int side = SIDE_B; side < comparison->nr_sides; side++) {
		const enum limit_result result = limit_check(comparison, side, figure, pct, &why);

		assert_int_not_equal(result, LIMIT_UNTESTABLE);
		failed |= result == LIMIT_BROKEN;
	}
	return failed;
}

static int count_failures(int nr_sides, bool paired, double factor, double pct)
{
	int failures = 0;

	for (int trial = 0; trial < TRIALS; trial++) {
		start(COMPARISON_RUNS, nr_sides);
		comparison->sides[SIDE_A].session = !paired;
		for (int run = 0; run < RUNS; run++)
			add_round(factor);
		failures += any_fails(cpu_time, pct);
	}
	print_message("%d sides, %s, %+.0f%% against a limit of %.0f%%: %d of %d fail\n", nr_sides,
		      paired ? "by turns" : "saved baseline", 100 * (factor - 1), pct, failures,
		      TRIALS);
	return failures;
}

TEST(equal_commands_seldom_fail)
{
	assert_in_range(count_failures(2, true, 1, 0), 1, 60);
	assert_in_range(count_failures(8, true, 1, 0), 1, 60);
	assert_in_range(count_failures(8, false, 1, 0), 0, 60);
	assert_in_range(count_failures(2, true, 1.1, 10), 1, 60);
}

TEST(a_regression_fails)
{
	assert_in_range(count_failures(2, true, 1.2, 5), 950, TRIALS);
	assert_in_range(count_failures(8, true, 1.25, 5), 950, TRIALS);
}

/* Each interval is correlated by 0.5 with the one before. Side N serves N + 1 times as many. */
static void serve(int nr_sides, int intervals, double last_sides_factor)
{
	struct compare_sample *before = compare_sample_new(nr_sides),
			      *now = compare_sample_new(nr_sides);
	double noise[MAX_SIDES];

	start(COMPARISON_LIVE, nr_sides);
	for (int side = 0; side < nr_sides; side++) {
		noise[side] = normal();
		compare_count_set(&now->sides[side].counts[COMPARE_REQUESTS], 0, 0, 0);
	}
	while (intervals--) {
		memcpy(before, now, compare_sample_bytes(now));
		for (int side = 0; side < nr_sides; side++) {
			struct compare_count *counts = now->sides[side].counts;
			const double each_ns =
				50e3 * (side == nr_sides - 1 ? last_sides_factor : 1);
			const double requests = 1000 * (side + 1);

			noise[side] = 0.5 * noise[side] + sqrt(0.75) * normal();
			counts[COMPARE_REQUESTS].scaled += (uint64_t)requests;
			counts[COMPARE_TASK_CLOCK].scaled +=
				round_to_u64(requests * each_ns * (1 + 0.05 * noise[side]));
		}
		comparison_add_interval(comparison, before, now, NS_PER_S);
	}
	free(before);
	free(now);
}

TEST(equal_servers_seldom_fail)
{
	for (int nr_sides = 2; nr_sides <= 8; nr_sides += 6) {
		int failures = 0;

		for (int trial = 0; trial < TRIALS; trial++) {
			serve(nr_sides, INTERVALS, 1);
			failures += any_fails(verdict_figure(comparison), 0);
		}
		print_message("%d servers: %d of %d fail\n", nr_sides, failures, TRIALS);
		assert_in_range(failures, 0, 60);
	}
}

TEST(the_busier_server_wins_if_its_requests_cost_less)
{
	serve(2, 60, 0.7);
	comparison_verdict(comparison, NULL, &verdict);
	assert_near(comparison_change(comparison, SIDE_B, cpu_time).ratio.number, 1.4, 0.1);
	assert_near(metric_value(verdict_figure(comparison), &comparison->sides[SIDE_B]).number,
		    35e-6, 2e-6);
	assert_int_equal(verdict.less_cpu, SIDE_B);
	assert_contains(verdict.sentence, "less CPU time a request");
	assert_false(any_fails(&compare_metrics[COMPARE_REQUEST_RATE], 0));
}

TEST(stopping_at_a_precision_keeps_the_interval_honest)
{
	int covered = 0;

	for (int trial = 0; trial < TRIALS; trial++) {
		struct change change;

		start(COMPARISON_RUNS, 2);
		while (!comparison_is_precise(comparison, cpu_time, 3))
			add_round(1.5);
		change = comparison_change(comparison, SIDE_B, cpu_time);
		assert_true(change.ci95[1] <= 1.03 * change.ratio.number);
		covered += change.ci95[0] <= 1.5 && 1.5 <= change.ci95[1];
	}
	print_message("%d of %d cover the truth\n", covered, TRIALS);
	assert_in_range(covered, 920, 980);
}

/* Most are short, and a few very long. */
static struct side_waits roll_waits(int count, double scale)
{
	struct side_waits waits = { 0 };

	for (int i = 0; i < count; i++) {
		const uint64_t ns = round_to_u64(scale * 20e3 * exp(1.5 * normal()));

		waits.counts[bucket_of(ns)]++;
		waits.sum_ns += ns;
		waits.max_ns = MAX(waits.max_ns, ns);
	}
	return waits;
}

TEST(a_percentile_has_an_interval_and_a_maximum_has_none)
{
	const struct metric *const p99 = &compare_metrics[COMPARE_WAIT_P99];
	int covered = 0, found = 0;

	for (int trial = 0; trial < TRIALS; trial++) {
		struct change change;

		start(COMPARISON_RUNS, 2);
		for (int run = 0; run < 2 * RUNS; run++) {
			const struct side_waits waits = roll_waits(300, 1 + run % 2);

			add_run(run % 2, 1, &waits);
		}
		change = comparison_change(comparison, SIDE_B, p99);
		covered += change.ci95[0] <= 2 && 2 <= change.ci95[1];
		found += any_fails(p99, 0);
	}
	print_message("p99: %d of %d cover the truth, and %d find it\n", covered, TRIALS, found);
	assert_in_range(covered, 930, 995);
	assert_in_range(found, 900, TRIALS);
	assert_int_equal(
		limit_check(comparison, SIDE_B, &compare_metrics[COMPARE_WAIT_MAX], 0, &why),
		LIMIT_UNTESTABLE);
}

static struct change p99_of_equal_sides(int runs, int waits_a_run)
{
	start(COMPARISON_RUNS, 2);
	for (int run = 0; run < 2 * runs; run++) {
		const struct side_waits waits = roll_waits(waits_a_run, 1);

		add_run(run % 2, 1, &waits);
	}
	return comparison_change(comparison, SIDE_B, &compare_metrics[COMPARE_WAIT_P99]);
}

TEST(a_percentile_of_few_waits_a_run_seldom_differs)
{
	int clear = 0;

	for (int trial = 0; trial < TRIALS; trial++) {
		const struct change change = p99_of_equal_sides(40, 10);

		assert_true(change.has_ci95);
		clear += change.finding == CHANGE_CLEAR;
	}
	assert_in_range(clear, 0, 60);
	assert_false(p99_of_equal_sides(RUNS, 10).has_ci95);
	assert_int_equal(
		limit_check(comparison, SIDE_B, &compare_metrics[COMPARE_WAIT_P99], 0, &why),
		LIMIT_UNTESTABLE);
	assert_contains(why.message, "400 waits");
}

TEST(a_master_whose_workers_are_not_counted_does_not_pass)
{
	serve(2, INTERVALS, 1);
	assert_int_equal(limit_check(comparison, SIDE_B, cpu_time, 500, &why), LIMIT_KEPT);
	comparison->sides[SIDE_B].children_ms = 1e6;
	assert_int_equal(limit_check(comparison, SIDE_B, cpu_time, 500, &why), LIMIT_UNTESTABLE);
	assert_contains(why.message, "tree:PID");
}

static const char *warnings_after(int runs, double drift_a_run, int slow_run)
{
	start(COMPARISON_RUNS, 2);
	for (int run = 0; run < runs; run++) {
		add_run(SIDE_A, 1 + 0.02 * normal(), NULL);
		add_run(SIDE_B, (run == slow_run ? 3 : 1) + drift_a_run * run + 0.02 * normal(),
			NULL);
	}
	comparison_verdict(comparison, NULL, &verdict);
	return verdict.warnings.texts[0];
}

TEST(outliers_and_drift_are_warned_of)
{
	int false_warnings = 0;

	assert_contains(warnings_after(10, 0, 4), "B has 1 outlier in 10 runs");
	assert_contains(warnings_after(20, 0.02, -1), "B's CPU time drifts from 1.0");
	assert_int_equal(verdict.warnings.count, 1);
	assert_contains(warnings_after(1000, 0, 999), "B has 1 outlier in 256 runs");
	for (int trial = 0; trial < TRIALS; trial++)
		false_warnings += *warnings_after(10, 0, -1) != '\0';
	assert_in_range(false_warnings, 0, 10);
}

TEST(microseconds_make_no_outlier)
{
	start(COMPARISON_RUNS, 2);
	for (int run = 0; run < 2 * RUNS; run++)
		add_run(run % 2, run == 9 ? 150e-6 : 70e-6, NULL);
	comparison_verdict(comparison, NULL, &verdict);
	assert_int_equal(verdict.warnings.count, 0);
}

TEST(the_mean_of_a_rare_event_does_not_read_as_none)
{
	const struct compare_row row = {
		.unit = UNIT_COUNT, .values = { value_of(0.4), value_of(3), value_of(146.2) }
	};

	assert_string_equal(compare_row_cell(&row, 0, true).text, "0.4");
	assert_string_equal(compare_row_cell(&row, 1, true).text, "3");
	assert_string_equal(compare_row_cell(&row, 2, true).text, "146");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(equal_commands_seldom_fail),
		cmocka_unit_test(a_regression_fails),
		cmocka_unit_test(equal_servers_seldom_fail),
		cmocka_unit_test(the_busier_server_wins_if_its_requests_cost_less),
		cmocka_unit_test(stopping_at_a_precision_keeps_the_interval_honest),
		cmocka_unit_test(a_percentile_has_an_interval_and_a_maximum_has_none),
		cmocka_unit_test(a_percentile_of_few_waits_a_run_seldom_differs),
		cmocka_unit_test(a_master_whose_workers_are_not_counted_does_not_pass),
		cmocka_unit_test(outliers_and_drift_are_warned_of),
		cmocka_unit_test(microseconds_make_no_outlier),
		cmocka_unit_test(the_mean_of_a_rare_event_does_not_read_as_none),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
