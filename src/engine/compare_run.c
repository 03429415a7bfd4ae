// SPDX-License-Identifier: MIT
#include "engine/compare_run.h"

#include <stdio.h>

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
	progress_show(&runner->progress, (round + (double)turn / NR_SIDES) / (runs + 1.0));
}

/* The order is AB, BA, AB, so that neither always follows the other, and a drift cancels. */
static int run_round(struct runner *runner, int round, struct compare_sample *runs,
		     struct error *error)
{
	const struct compare_run_plan *plan = runner->plan;

	for (int turn = 0; turn < NR_SIDES && !loop_stopping(); turn++) {
		const int side = (round + turn) % NR_SIDES;
		const struct run_request request = { plan->commands[side], plan->cpus[side],
						     &runner->events, loop_stopping };
		struct error cause;

		show_progress(runner, round, turn, side);
		if (compare_command(&request, &runs->sides[side], &cause) && !loop_stopping())
			return error_set(error, "command %c (%.200s) %s", 'A' + side,
					 plan->commands[side], cause.message);
	}
	return 0;
}

int compare_run(const struct compare_run_plan *plan, struct comparison *comparison,
		struct error *error)
{
	struct runner runner = { .plan = plan, .progress.label = runner.label };
	struct compare_sample runs;
	int result;

	*comparison = (struct comparison){ .kind = COMPARISON_RUNS };
	for (int i = 0; i < NR_SIDES; i++)
		TEXT_COPY(comparison->sides[i].name, plan->commands[i]);
	loop_catch_stops();
	pmu_plan(&runner.events);
	/* Round 0 fills the caches, and is not counted. */
	result = run_round(&runner, 0, &runs, error);
	for (int done = 0; done < plan->runs && !result && !loop_stopping(); done++) {
		result = run_round(&runner, done + 1, &runs, error);
		if (!result && !loop_stopping())
			comparison_add_runs(comparison, &runs);
	}
	progress_clear(&runner.progress);
	if (!result && !comparison->nr_terms)
		return error_set(error, "stopped before every command had been measured once");
	return result;
}
