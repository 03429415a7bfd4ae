// SPDX-License-Identifier: MIT
/* Seeded simulations of diffs. A run's counters are off by chance, and by the luck of its boot. */
#include "tests/unit/unit.h"

#include <math.h>

#include "model/diff/judge.h"
#include "model/sample/command_sample.h"
#include "tests/unit/dice.h"
#include "tests/unit/samples.h"

enum {
	TRIALS = 1000,
	MOST_RUNS = 5
};

struct scenario {
	size_t nr_old, nr_new;
	uint32_t length_s;
	double run_noise, interval_noise; /* standard deviations of the logarithm */
	double factor;			  /* by which the new side's first counter really differs */
};

static double lognormal(double sigma)
{
	const double u = (roll32() + 1.0) / 0x1p32, angle = 2 * M_PI * roll32() / 0x1p32;

	return exp(sigma * sqrt(-2 * log(u)) * cos(angle));
}

static struct sample *sample_with(uint32_t second, const uint32_t *counters)
{
	struct sample *sample = sample_at(second, "0");

	add_domain(sample, "0", "MC", "0-1", 0);
	memcpy(sample->cpus->domains->counters, counters, sizeof(sample->cpus->domains->counters));
	return sample;
}

/* p99.9 is four times p99. */
static void add_waits(struct profile *profile, double p50_ns, double p99_ns, double max_ns)
{
	const struct {
		double ns;
		uint64_t count;
	} waits[] = { { p50_ns, 9000 }, { p99_ns, 950 }, { 4 * p99_ns, 49 }, { max_ns, 1 } };
	struct interval *window = &profile->window;
	struct histogram *histogram = &machine_latency_cpu(&window->latency, 0)->waits;

	for (size_t i = 0; i < ARRAY_SIZE(waits); i++) {
		const uint64_t ns = (uint64_t)waits[i].ns;

		histogram_add(histogram, (struct bucket_count){ bucket_of(ns), waits[i].count },
			      ns * waits[i].count, ns);
	}
	window->tallies[TALLY_TIMED_WAITS] = tally_of(histogram->count, window->elapsed_ns, false);
}

static void add_command(struct profile *profile, double noise)
{
	struct command_sample *command = xcalloc(1, sizeof(*command));

	command->ended = true;
	command->elapsed_ns = (uint64_t)(1e9 * lognormal(noise));
	command->run_ns = command->seen_run_ns = (uint64_t)(5e8 * lognormal(noise));
	command->seen_wait_ns = (uint64_t)(1e8 * lognormal(noise));
	profile->window.last->command = command;
}

static void simulate_run(struct profile *profile, const struct scenario *scenario, double factor)
{
	uint32_t counters[NR_DOMAIN_FIELDS] = { 0 };
	double rates[NR_DOMAIN_FIELDS];

	*profile = (struct profile){ 0 };
	for (int i = 0; i < NR_DOMAIN_FIELDS; i++)
		rates[i] = (i % NR_BALANCE_FIELDS == LB_COUNT ? 1e5 : 1e4) *
			   lognormal(scenario->run_noise);
	rates[LB(BALANCE_IDLE, LB_COUNT)] *= factor;
	for (uint32_t second = 0; second < scenario->length_s; second++) {
		struct sample *from = sample_with(second, counters);
		struct interval interval;

		for (int i = 0; i < NR_DOMAIN_FIELDS; i++)
			counters[i] += (uint32_t)(rates[i] * lognormal(scenario->interval_noise));
		interval = interval_of(from, sample_with(second + 1, counters));
		profile_add(profile, &interval);
		interval_free(&interval);
	}
	add_command(profile, scenario->run_noise);
	add_waits(profile, 1e4 * lognormal(scenario->run_noise),
		  1e6 * lognormal(scenario->run_noise), 1e9 * lognormal(scenario->run_noise));
}

static bool has_a_real_change(const struct diff *diff)
{
	for (int id = 0; id < NR_DIFF_TABLES; id++)
		for (size_t i = 0; i < diff->tables[id].count; i++)
			if (diff->tables[id].rows[i].verdict == DIFF_REAL)
				return true;
	return false;
}

/* The share of the trials that call something real. */
static double share_called_real(const struct scenario *scenario, int trials)
{
	static struct profile runs[2 * MOST_RUNS];
	const size_t count = scenario->nr_old + scenario->nr_new;
	int called = 0;

	for (int trial = 0; trial < trials; trial++) {
		struct diff diff = { .old = runs,
				     .nr_old = scenario->nr_old,
				     .new = runs + scenario->nr_old,
				     .nr_new = scenario->nr_new };

		for (size_t i = 0; i < count; i++)
			simulate_run(&runs[i], scenario,
				     i < scenario->nr_old ? 1 : scenario->factor);
		diff_make(&diff);
		assert_true(diff.tables[DIFF_COUNTERS].rows[NR_DOMAIN_FIELDS / 2].verdict <=
			    DIFF_NOISE);
		assert_int_equal(diff.tables[DIFF_COMMAND].count, 3);
		assert_int_equal(diff.tables[DIFF_WAITS].count, 4);
		called += has_a_real_change(&diff);
		diff_free(&diff);
		for (size_t i = 0; i < count; i++)
			profile_free(&runs[i]);
	}
	print_message("%zu against %zu: %d of %d\n", scenario->nr_old, scenario->nr_new, called,
		      trials);
	return (double)called / trials;
}

TEST(equal_sides_have_a_real_change_in_at_most_6_percent_of_diffs)
{
	static const struct scenario scenarios[] = {
		{ 2, 2, 1, 0.1, 0, 1 },	 { 3, 3, 1, 0.1, 0, 1 },  { 5, 5, 1, 0.1, 0, 1 },
		{ 2, 5, 1, 0.1, 0, 1 },	 { 5, 3, 1, 0.1, 0, 1 },  { 3, 3, 1, 0.5, 0, 1 },
		{ 3, 3, 1, 0.02, 0, 1 }, { 1, 1, 10, 0, 0.2, 1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(scenarios); i++)
		assert_true(share_called_real(&scenarios[i], TRIALS) <= 0.06);
}

TEST(a_doubling_is_found_with_five_runs_a_side)
{
	assert_true(share_called_real(&(struct scenario){ 5, 5, 1, 0.1, 0, 2 }, 100) >= 0.9);
}

TEST(steady_runs_that_differ_from_boot_to_boot_fool_only_a_diff_of_one_run_a_side)
{
	assert_true(share_called_real(&(struct scenario){ 1, 1, 10, 0.1, 0.01, 1 }, 100) >= 0.9);
	assert_true(share_called_real(&(struct scenario){ 3, 3, 10, 0.1, 0.01, 1 }, 100) <= 0.06);
}

/* 1,023 and 1,025 us are in different buckets, whose middles are 10% apart. */
TEST(a_percentile_that_only_crosses_into_the_next_bucket_is_no_real_change)
{
	static struct profile runs[6];
	struct diff diff = { .old = runs, .nr_old = 3, .new = runs + 3, .nr_new = 3 };
	const struct diff_row *p50, *p99;

	for (size_t i = 0; i < ARRAY_SIZE(runs); i++) {
		simulate_run(&runs[i], &(struct scenario){ .length_s = 1 }, 1);
		machine_latency_free(&runs[i].window.latency);
		add_waits(&runs[i], i < 3 ? 1e4 : 2e4, i < 3 ? 1023e3 : 1025e3, 1e9);
	}
	diff_make(&diff);
	p50 = &diff.tables[DIFF_WAITS].rows[0];
	p99 = &diff.tables[DIFF_WAITS].rows[1];
	assert_value(p50->change_pct, 100, 1e-6);
	assert_int_equal(p50->verdict, DIFF_REAL);
	assert_true(p99->change_pct.number > 9);
	assert_int_equal(p99->verdict, DIFF_NOISE);
	diff_free(&diff);
	for (size_t i = 0; i < ARRAY_SIZE(runs); i++)
		profile_free(&runs[i]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(equal_sides_have_a_real_change_in_at_most_6_percent_of_diffs),
		cmocka_unit_test(
			a_percentile_that_only_crosses_into_the_next_bucket_is_no_real_change),
		cmocka_unit_test(a_doubling_is_found_with_five_runs_a_side),
		cmocka_unit_test(
			steady_runs_that_differ_from_boot_to_boot_fool_only_a_diff_of_one_run_a_side),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
