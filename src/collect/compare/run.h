/* SPDX-License-Identifier: MIT */
/* Running a shell command once, and counting what it and its children cost. */
#ifndef SCHEDTOP_COLLECT_COMPARE_RUN_H
#define SCHEDTOP_COLLECT_COMPARE_RUN_H

#include "base/error.h"
#include "collect/compare/waits.h"
#include "collect/perf/pmu.h"

struct run_request {
	const char *text;
	const struct cpumask *cpus;    /* NULL leaves it unpinned */
	const struct pmu_plan *events; /* NULL for a command that is not measured */
	/* Asked when a signal has come. If it says yes, the command and its children are ended. */
	bool (*stopping)(void);
	struct wait_timer *timer; /* NULL leaves its waits untimed */
};

/* It reads nothing and its output is dropped. Any status but 0 is a failure. */
int compare_command(const struct run_request *request, struct compare_process *run,
		    struct error *error);

enum {
	COMMAND_OUTPUT_SIZE = 1024
};

/* Runs it unmeasured for at most two seconds, and gives the start of what it printed. */
int compare_command_output(const char *text, char output[COMMAND_OUTPUT_SIZE], struct error *error);

#endif
