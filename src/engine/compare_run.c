// SPDX-License-Identifier: MIT
#include "engine/compare_run.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/progress.h"
#include "base/text.h"
#include "collect/compare/run.h"
#include "engine/loop.h"

struct runner {
	const struct compare_run_plan *plan;
	struct pmu_plan events;
	struct progress progress;
	char label[48];
};

static void show_progress(struct runner *runner, int round, int turn, int side)
{
	const int runs = runner->plan->runs;

	if (round)
		snprintf(runner->label, sizeof(runner->label), "run %d of %d: %c", round, runs,
			 'A' + side);
	else
		snprintf(runner->label, sizeof(runner->label), "warming up: %c", 'A' + side);
	progress_show(&runner->progress,
		      (round + (double)turn / runner->plan->nr_commands) / (runs + 1.0));
}

/*
 * Each round starts one command later than the last (AB, BA, AB), so that none is always first,
 * and a drift cancels.
 */
static int run_round(struct runner *runner, int round, struct compare_sample *runs,
		     struct error *error)
{
	const struct compare_run_plan *plan = runner->plan;

	for (int turn = 0; turn < plan->nr_commands && !loop_stopping(); turn++) {
		const int side = (round + turn) % plan->nr_commands;
		const struct run_request request = { plan->commands[side], plan->cpus[side],
						     &runner->events, loop_stopping };
		struct error cause;

		show_progress(runner, round, turn, side);
		if (compare_command(&request, &runs->sides[side], &cause) && !loop_stopping())
			return error_set(error, "command %c (%.200s) %s", side_letter(side),
					 plan->commands[side], cause.message);
	}
	return 0;
}

struct comparison *compare_run(const struct compare_run_plan *plan, struct error *error)
{
	struct runner runner = { .plan = plan, .progress.label = runner.label };
	struct comparison *comparison = comparison_new(COMPARISON_RUNS, plan->nr_commands);
	struct compare_sample *runs = compare_sample_new(plan->nr_commands);
	int result;

	for (int i = 0; i < plan->nr_commands; i++)
		TEXT_COPY(comparison->sides[i].name, plan->commands[i]);
	loop_catch_stops();
	pmu_plan(&runner.events);
	/* Round 0 fills the caches, and is not counted. */
	result = run_round(&runner, 0, runs, error);
	for (int done = 0; done < plan->runs && !result && !loop_stopping(); done++) {
		result = run_round(&runner, done + 1, runs, error);
		for (int i = 0; i < plan->nr_commands && !result && !loop_stopping(); i++)
			comparison_add_run(comparison, i, &runs->sides[i]);
	}
	progress_clear(&runner.progress);
	free(runs);
	if (!result && !comparison->sides[SIDE_A].nr_runs)
		result = error_set(error, "stopped before every command had been measured once");
	if (!result)
		return comparison;
	free(comparison);
	return NULL;
}
