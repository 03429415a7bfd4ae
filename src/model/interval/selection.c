// SPDX-License-Identifier: MIT
#include "model/interval/selection.h"

#include <stdlib.h>

#include "base/memory.h"

struct chosen {
	const struct selection *selection;
	const struct task *first;
	const bool *ran_here;
};

bool selection_names_pid(const struct selection *selection, int pid)
{
	for (size_t i = 0; i < selection->nr_pids; i++)
		if (selection->pids[i] == pid)
			return true;
	return false;
}

static bool is_chosen(const struct task *task, const void *context)
{
	const struct chosen *chosen = context;
	const struct selection *selection = chosen->selection;

	if (selection->nr_pids && !selection_names_pid(selection, task->pid))
		return false;
	return !selection->cpus || cpumask_has(selection->cpus, task->cpu) ||
	       chosen->ran_here[task - chosen->first];
}

static void select_tasks(const struct selection *selection, struct task_table *table)
{
	bool *ran_here = xcalloc(table->nr_tasks, sizeof(*ran_here));

	for (size_t i = 0; selection->cpus && i < table->nr_placements; i++)
		if (cpumask_has(selection->cpus, table->placements[i].cpu))
			ran_here[table->placements[i].task] = true;
	task_table_filter(table, is_chosen, &(struct chosen){ selection, table->tasks, ran_here });
	free(ran_here);
}

static void select_cpus(const struct cpumask *cpus, struct interval *interval)
{
	size_t kept = 0;

	for (size_t i = 0; i < interval->nr_cpus; i++) {
		if (cpumask_has(cpus, interval->cpus[i].id))
			interval->cpus[kept++] = interval->cpus[i];
		else
			free(interval->cpus[i].domains);
	}
	interval->nr_cpus = kept;
}

static void select_worst_waits(const struct selection *selection, struct interval *interval)
{
	struct worst_waits *worst = &interval->latency.worst;
	size_t kept = 0;

	for (const struct worst_wait *wait = worst->items; wait < worst->items + worst->count;
	     wait++)
		if (task_table_find(&interval->tasks, wait->thread.pid, wait->thread.tid) &&
		    (!selection->cpus || cpumask_has(selection->cpus, wait->cpu)))
			worst->items[kept++] = *wait;
	worst->count = kept;
}

void selection_apply(const struct selection *selection, struct interval *interval)
{
	if (selection->cpus || selection->nr_pids) {
		select_tasks(selection, &interval->tasks);
		select_worst_waits(selection, interval);
	}
	if (selection->cpus)
		select_cpus(selection->cpus, interval);
}
