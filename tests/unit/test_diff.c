// SPDX-License-Identifier: MIT
/* Seeded simulations of diffs. A run's counters are off by chance, and by the luck of its boot. */
#include "tests/unit/judge.h"

#include <math.h>

#include "model/compare/recorded.h"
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
static void add_waits(struct recorded_run *run, double p50_ns, double p99_ns, double max_ns)
{
	const struct {
		double ns;
		uint64_t count;
	} waits[] = { { p50_ns, 9000 }, { p99_ns, 950 }, { 4 * p99_ns, 49 }, { max_ns, 1 } };
	struct interval *window = &run->window;
	struct histogram *histogram = &machine_latency_cpu(&window->latency, 0)->waits;

	for (size_t i = 0; i < ARRAY_SIZE(waits); i++) {
		const uint64_t ns = (uint64_t)waits[i].ns;

		histogram_add(histogram, (struct bucket_count){ bucket_of(ns), waits[i].count },
			      ns * waits[i].count, ns);
	}
	window->tallies[TALLY_TIMED_WAITS] = tally_of(histogram->count, window->elapsed_ns, false);
}

static void add_command(struct recorded_run *run, double noise)
{
	struct command_sample *command = command_sample_new(0);

	command->run.exited = true;
	command->run.alive_ns = (uint64_t)(1e9 * lognormal(noise));
	compare_count_set(&command->run.counts[COMPARE_TASK_CLOCK],
			  (uint64_t)(5e8 * lognormal(noise)), 0, 0);
	compare_count_set(&command->run.counts[COMPARE_WAIT], (uint64_t)(1e8 * lognormal(noise)),
			  command_cpu_ns(command), command_cpu_ns(command));
	run->window.last->command = command;
}

static void simulate_run(struct recorded_run *run, const struct scenario *scenario, double factor)
{
	uint32_t counters[NR_DOMAIN_FIELDS] = { 0 };
	double rates[NR_DOMAIN_FIELDS];

	*run = (struct recorded_run){ 0 };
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
		recorded_run_add(run, &interval);
		interval_free(&interval);
	}
	/* No run is a copy of another. */
	run->window.last->monotonic_ns += roll32();
	add_command(run, scenario->run_noise);
	add_waits(run, 1e4 * lognormal(scenario->run_noise), 1e6 * lognormal(scenario->run_noise),
		  1e9 * lognormal(scenario->run_noise));
}

static const struct selection everything;

static bool has_a_real_change(const struct comparison *comparison)
{
	struct compare_table table;
	size_t counts[NR_CHANGE_VERDICTS] = { 0 };

	compare_table_make(&table, comparison);
	for (size_t i = 0; i < table.count; i++)
		counts[table.rows[i].cells[SIDE_B].change.verdict]++;
	assert_true(counts[CHANGE_REAL] + counts[CHANGE_UNCLEAR] + counts[CHANGE_UNTESTED] >
		    NR_DOMAIN_FIELDS / 2);
	assert_non_null(compare_table_find(&table, "command:run_s"));
	assert_non_null(compare_table_find(&table, "p99_s"));
	compare_table_free(&table);
	return counts[CHANGE_REAL];
}

/* The share of the trials that call something real. */
static double share_called_real(const struct scenario *scenario, int trials)
{
	static struct recorded_run runs[2 * MOST_RUNS];
	const size_t count = scenario->nr_old + scenario->nr_new;
	int called = 0;

	for (int trial = 0; trial < trials; trial++) {
		struct comparison *comparison;

		for (size_t i = 0; i < count; i++)
			simulate_run(&runs[i], scenario,
				     i < scenario->nr_old ? 1 : scenario->factor);
		comparison = comparison_of_recordings(runs, scenario->nr_old, count, &everything,
						      BASIS_DEFAULT);
		called += has_a_real_change(comparison);
		free(comparison);
		for (size_t i = 0; i < count; i++)
			recorded_run_free(&runs[i]);
	}
	print_message("%zu against %zu: %d of %d\n", scenario->nr_old, scenario->nr_new, called,
		      trials);
	return (double)called / trials;
}

TEST(equal_sides_have_a_real_change_in_at_most_6_percent_of_diffs)
{
	static const struct scenario scenarios[] = {
		{ 2, 2, 1, 0.1, 0, 1 },	 { 3, 3, 1, 0.1, 0, 1 }, { 5, 5, 1, 0.1, 0, 1 },
		{ 2, 5, 1, 0.1, 0, 1 },	 { 5, 3, 1, 0.1, 0, 1 }, { 3, 3, 1, 0.5, 0, 1 },
		{ 3, 3, 1, 0.02, 0, 1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(scenarios); i++)
		assert_true(share_called_real(&scenarios[i], TRIALS) <= 0.06);
}

TEST(a_doubling_is_found_with_five_runs_a_side)
{
	assert_true(share_called_real(&(struct scenario){ 5, 5, 1, 0.1, 0, 2 }, 100) >= 0.9);
}

TEST(steady_runs_that_differ_from_boot_to_boot_are_no_real_change)
{
	assert_true(share_called_real(&(struct scenario){ 1, 1, 10, 0.1, 0.01, 1 }, 100) == 0);
	assert_true(share_called_real(&(struct scenario){ 3, 3, 10, 0.1, 0.01, 1 }, 100) <= 0.06);
}

/* 1,023 and 1,025 us are in different buckets, whose middles are 10% apart. */
TEST(a_percentile_that_only_crosses_into_the_next_bucket_is_no_real_change)
{
	static struct recorded_run runs[6];
	struct comparison *comparison;

	for (size_t i = 0; i < ARRAY_SIZE(runs); i++) {
		simulate_run(&runs[i], &(struct scenario){ .length_s = 1 }, 1);
		machine_latency_free(&runs[i].window.latency);
		add_waits(&runs[i], i < 3 ? 1e4 : 2e4, i < 3 ? 1023e3 : 1025e3, 1e9);
	}
	comparison = comparison_of_recordings(runs, 3, 6, &everything, BASIS_DEFAULT);
	assert_value(change_of_b(comparison, "p50_s").ratio, 2, 1e-6);
	assert_int_equal(change_of_b(comparison, "p50_s").verdict, CHANGE_REAL);
	assert_true(change_of_b(comparison, "p99_s").ratio.number > 1.09);
	assert_int_equal(change_of_b(comparison, "p99_s").verdict, CHANGE_UNCLEAR);
	free(comparison);
	for (size_t i = 0; i < ARRAY_SIZE(runs); i++)
		recorded_run_free(&runs[i]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(equal_sides_have_a_real_change_in_at_most_6_percent_of_diffs),
		cmocka_unit_test(
			a_percentile_that_only_crosses_into_the_next_bucket_is_no_real_change),
		cmocka_unit_test(a_doubling_is_found_with_five_runs_a_side),
		cmocka_unit_test(steady_runs_that_differ_from_boot_to_boot_are_no_real_change),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
