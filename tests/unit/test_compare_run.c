// SPDX-License-Identifier: MIT
#include "tests/unit/judge.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "collect/control/pin.h"
#include "collect/control/privilege.h"
#include "engine/compare_run.h"

#define BUSY "(i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done)"

static struct comparison *comparison;
static struct error error;

static int run_plan(const struct compare_run_plan *plan)
{
	free(comparison);
	comparison = compare_run(plan, &error);
	return comparison ? 0 : -1;
}

static int run(const char *a, const char *b, int runs)
{
	return run_plan(
		&(struct compare_run_plan){ .commands = { a, b }, .nr_commands = 2, .runs = runs });
}

TEST(runs_alternate_after_a_warm_up)
{
	FILE *log = tmpfile();
	char path[64], order[16] = "";

	snprintf(path, sizeof(path), "/proc/%d/fd/%d", getpid(), fileno(log));
	setenv("LOG", path, 1);
	assert_int_equal(run("printf A >>$LOG", "printf B >>$LOG", 3), 0);
	assert_non_null(fgets(order, sizeof(order), log));
	fclose(log);
	assert_string_equal(order, "ABBAABBA");
	assert_int_equal(comparison->sides[SIDE_A].nr_runs, 3);
}

TEST(children_are_counted)
{
	const struct compare_side *sides;
	struct verdict verdict;

	/* As root, this makes the first exec regain capabilities, which strips a task of its
	 * events. */
	privilege_init(true);
	if (run(BUSY " & " BUSY "; wait", "true", 3)) {
		fail_msg("%s", error.message);
		return;
	}
	sides = comparison->sides;
	assert_true(sides[SIDE_A].counters[COMPARE_TASK_CLOCK].number >
		    3 * sides[SIDE_B].counters[COMPARE_TASK_CLOCK].number);
	assert_true(value_or(sides[SIDE_A].coverage_pct[COMPARE_MIGRATIONS], 100) > 99);
	assert_missing(sides[SIDE_A].counters[COMPARE_WAIT], REASON_NEEDS_BPF);
	comparison_verdict(comparison, NULL, &verdict);
	assert_true(verdict.changes[SIDE_B].has_ci95);
}

TEST(single_runs_get_a_winner_and_a_caveat)
{
	struct verdict verdict;

	assert_int_equal(run("sleep 0.2", BUSY, 1), 0);
	comparison_verdict(comparison, NULL, &verdict);
	assert_int_equal(verdict.less_cpu, SIDE_A);
	assert_false(verdict.changes[SIDE_B].has_ci95);
	assert_contains(verdict.caveat, "noise is unknown");
	assert_true(comparison->sides[SIDE_A].elapsed_s.number >= 0.2);
}

TEST(a_failure_shows_what_the_command_said)
{
	assert_int_equal(run("true", "echo no space $((1+1)) >&2; exit 3", 5), -1);
	assert_contains(error.message, "command B");
	assert_contains(error.message, "status 3: no space 2");
	assert_int_equal(run("kill -TERM $$", "true", 5), -1);
	assert_contains(error.message, "signal 15");
}

TEST(commands_are_pinned)
{
	struct cpumask all, one = { 0 }, absent = { 0 };
	struct compare_run_plan plan = { .commands = { "[ $(nproc) = 1 ]", "true" },
					 .nr_commands = 2,
					 .runs = 1,
					 .cpus = { &one } };

	assert_true(pin_get_affinity(0, &all));
	cpumask_add(&one, cpumask_next(&all, 0));
	assert_int_equal(run_plan(&plan), 0);
	assert_true(cpumask_equal(comparison->sides[SIDE_B].allowed, &all));
	cpumask_add(&absent, MAX_CPUS - 1);
	plan.cpus[SIDE_B] = &absent;
	assert_int_equal(run_plan(&plan), -1);
	assert_contains(error.message, "was not run: cannot pin");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(runs_alternate_after_a_warm_up),
		cmocka_unit_test(children_are_counted),
		cmocka_unit_test(single_runs_get_a_winner_and_a_caveat),
		cmocka_unit_test(a_failure_shows_what_the_command_said),
		cmocka_unit_test(commands_are_pinned),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
