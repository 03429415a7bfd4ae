/* SPDX-License-Identifier: MIT */
/* The CPUs and processes that -C and -p name. They narrow what is shown, not what is collected. */
#ifndef SCHEDTOP_MODEL_INTERVAL_SELECTION_H
#define SCHEDTOP_MODEL_INTERVAL_SELECTION_H

#include "model/interval/interval.h"

struct selection {
	const struct cpumask *cpus; /* NULL for all */
	int *pids;		    /* none for all */
	size_t nr_pids;
};

bool selection_names_pid(const struct selection *selection, int pid);
/* Drops the other CPUs, and the tasks that are not named or had nothing to do with these CPUs. */
void selection_apply(const struct selection *selection, struct interval *interval);

#endif
