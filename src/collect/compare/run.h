/* SPDX-License-Identifier: MIT */
/* Running a shell command once, and counting what it and its children cost. */
#ifndef SCHEDTOP_COLLECT_COMPARE_RUN_H
#define SCHEDTOP_COLLECT_COMPARE_RUN_H

#include "base/error.h"
#include "collect/perf/pmu.h"

/* It reads nothing and its output is dropped. @cpus may be NULL. Any status but 0 is a failure. */
int compare_command(const char *text, const struct cpumask *cpus, const struct pmu_plan *plan,
		    struct compare_process *run, struct error *error);

#endif
