/* SPDX-License-Identifier: MIT */
/* Comparing shell commands by running them in turn. */
#ifndef SCHEDTOP_ENGINE_COMPARE_RUN_H
#define SCHEDTOP_ENGINE_COMPARE_RUN_H

#include "base/error.h"
#include "model/compare/comparison.h"
#include "store/output.h"

enum {
	COMPARE_DEFAULT_RUNS = 10
};

struct compare_run_plan {
	const char *commands[MAX_SIDES];
	const char *prepares[MAX_SIDES];       /* to run before each run, unmeasured; or NULL */
	const struct cpumask *cpus[MAX_SIDES]; /* NULL leaves a command unpinned */
	int nr_commands;
	int runs;	      /* of each command, not counting one to warm up; at least 1 */
	double precision_pct; /* stop sooner once the confidence intervals are this narrow; or 0 */
	bool times_waits;
	const char *baseline;		   /* a file whose sides come first; or NULL */
	const struct destination *save_to; /* or NULL */
};

/*
 * Blocks until the last run has ended, or a stop signal comes. After a signal, the result has the
 * rounds that were complete. If a command fails, the error ends with what it wrote to stderr.
 */
struct comparison *compare_run(const struct compare_run_plan *plan, struct error *error);

#endif
