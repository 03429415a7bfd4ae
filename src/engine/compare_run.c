// SPDX-License-Identifier: MIT
#include "engine/compare_run.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/progress.h"
#include "base/text.h"
#include "collect/perf/chosen_events.h"
#include "collect/proc/system.h"
#include "collect/workload/runs.h"
#include "engine/loop.h"
#include "model/compare/table.h"
#include "store/compare_files.h"

struct runner {
	const struct compare_run_plan *plan;
	struct comparison *comparison;
	int first_side; /* the first command's side; the baseline's sides come before it */
	struct compare_sample *runs; /* of the round that is under way */
	struct saved_runs *saved;
	struct run_meter *meter;
	bool no_verdict; /* a command left processes running, so more runs would be of no use */
	struct progress progress;
	char label[48];
};

static void show_progress(struct runner *runner, int round, int turn, int command)
{
	const char letter = side_letter(runner->first_side + command);
	const int runs = runner->plan->runs;

	if (round)
		snprintf(runner->label, sizeof(runner->label), "run %d of %s%d: %c", round,
			 runner->plan->precision_pct > 0 ? "at most " : "", runs, letter);
	else
		snprintf(runner->label, sizeof(runner->label), "warming up: %c", letter);
	progress_show(&runner->progress,
		      (round + (double)turn / runner->plan->nr_commands) / (runs + 1.0));
}

/* A command that a stop signal killed has not failed. */
static int run_command(struct runner *runner, int command, struct error *error)
{
	const struct compare_run_plan *plan = runner->plan;
	const struct run_request request = { plan->commands[command], plan->cpus[command],
					     loop_stopping, runner->meter };
	struct compare_process *run = &runner->runs->sides[command];
	struct error cause;

	if (plan->prepares[command] &&
	    run_to_prepare(plan->prepares[command], loop_stopping, error))
		return loop_stopping() ? 0 : -1;
	if (!loop_stopping() && run_measured(&request, run, &cause) && !loop_stopping())
		return error_set(error, "command %c (%.200s) %s",
				 side_letter(runner->first_side + command), request.text,
				 cause.message);
	/*
	 * Measure the machine's speed only if these runs will be compared with runs from another
	 * time. Commands that take turns now all meet the same machine.
	 */
	if (plan->baseline || plan->save_to)
		reference_measure(plan->cpus[command], run->reference_ns);
	return 0;
}

/*
 * Runs every command once. Each round begins with the next command (AB, BA, AB), so that none is
 * always first, and a drift in the machine's speed affects all alike. Round 0 fills the caches, and
 * is not counted.
 */
static int run_round(struct runner *runner, int round, struct error *error)
{
	const int count = runner->plan->nr_commands;

	for (int turn = 0; turn < count; turn++) {
		show_progress(runner, round, turn, (round + turn) % count);
		if (run_command(runner, (round + turn) % count, error))
			return -1;
		if (loop_stopping())
			return 0;
	}
	for (int i = 0; i < count; i++)
		runner->no_verdict |= runner->runs->sides[i].left_running;
	for (int i = 0; i < count && (round || runner->no_verdict); i++) {
		comparison_add_run(runner->comparison, runner->first_side + i,
				   &runner->runs->sides[i], chosen_events_counters());
		if (runner->saved)
			saved_runs_add(runner->saved, i, &runner->runs->sides[i],
				       chosen_events_counters());
	}
	return 0;
}

static bool has_enough(const struct runner *runner)
{
	return loop_stopping() || runner->no_verdict ||
	       (runner->plan->precision_pct > 0 &&
		comparison_is_precise(runner->comparison, runner->plan->precision_pct));
}

static int run_rounds(struct runner *runner, struct error *error)
{
	int result = 0;

	loop_interrupt_on_stops();
	runner->meter = run_meter_open(runner->plan->times_waits);
	for (int round = 0; round <= runner->plan->runs && !result && !has_enough(runner); round++)
		result = run_round(runner, round, error);
	loop_catch_stops();
	progress_clear(&runner->progress);
	run_meter_close(runner->meter);
	if (!result && !runner->comparison->sides[runner->first_side].nr_runs)
		return error_set(error, "stopped before every command had been measured once");
	return result;
}

static int add_sides(struct runner *runner, struct error *error)
{
	const struct compare_run_plan *plan = runner->plan;
	struct comparison *comparison = runner->comparison;
	char description[SIDE_NAME_SIZE] = "";
	struct machine machine;

	if (plan->baseline && compare_add_file(comparison, plan->baseline, error))
		return -1;
	runner->first_side = comparison->nr_sides;
	system_describe(&(struct system_reader){ 0 }, &machine);
	TEXT_APPEND(description, "Linux %s%s%s", machine.kernel, machine.cpu_model[0] ? ", " : "",
		    machine.cpu_model);
	for (int i = 0; i < plan->nr_commands; i++) {
		const int side = comparison_add_side(comparison, plan->commands[i], 0);

		if (side < 0)
			return error_set(error, "with those of %s, there are more than %d sides",
					 plan->baseline, MAX_SIDES);
		TEXT_COPY(comparison->sides[side].machine, description);
	}
	if (plan->save_to)
		runner->saved = saved_runs_new(description, plan->commands, plan->nr_commands);
	return plan->save_to ? output_check(plan->save_to, error) : 0;
}

struct comparison *compare_run(const struct compare_run_plan *plan, struct error *error)
{
	struct runner runner = { .plan = plan,
				 .comparison = comparison_new(COMPARISON_RUNS, 0),
				 .runs = compare_sample_new(plan->nr_commands),
				 .progress.label = runner.label };
	const bool failed = add_sides(&runner, error) || run_rounds(&runner, error) ||
			    (runner.saved && saved_runs_write(runner.saved, plan->save_to, error));

	saved_runs_free(runner.saved);
	free(runner.runs);
	if (!failed)
		return runner.comparison;
	free(runner.comparison);
	return NULL;
}
