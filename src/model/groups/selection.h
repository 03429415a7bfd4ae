/* SPDX-License-Identifier: MIT */
/* What -C, -p, -w and --by ask for. They choose what is shown, not what is collected. */
#ifndef SCHEDTOP_MODEL_GROUPS_SELECTION_H
#define SCHEDTOP_MODEL_GROUPS_SELECTION_H

#include "model/groups/groups.h"
#include "model/groups/workload.h"

struct selection {
	const struct cpumask *cpus; /* NULL for all */
	/* A task is shown if any of these names it, or if there are none. */
	int *pids;
	size_t nr_pids;
	struct workload *workloads;
	size_t nr_workloads;
	enum group_by by;
	/* Command lines may hold secrets, so they are read only to be shown. */
	enum {
		CMDLINES_NOWHERE,
		CMDLINES_ON_SCREEN,
		CMDLINES_EVERYWHERE
	} cmdlines;
};

static inline bool selection_names_tasks(const struct selection *selection)
{
	return selection->nr_pids || selection->nr_workloads;
}

static inline struct workload_candidate candidate_of(const struct task *task)
{
	return (struct workload_candidate){ task->pid, task->comm, task->process, task->cgroup };
}

/* With -p PID or -w PID. */
bool selection_names_pid(const struct selection *selection, int pid);
/* Drops the other CPUs, and the tasks that are not named or had nothing to do with these CPUs. */
void selection_apply(const struct selection *selection, struct interval *interval);

#endif
