// SPDX-License-Identifier: MIT
#include "model/groups/selection.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

bool selection_names_pid(const struct selection *selection, int pid)
{
	for (size_t i = 0; i < selection->nr_pids; i++)
		if (selection->pids[i] == pid)
			return true;
	for (size_t i = 0; i < selection->nr_workloads; i++)
		if (selection->workloads[i].kind == WORKLOAD_PROCESS &&
		    selection->workloads[i].pid == pid)
			return true;
	return false;
}

static bool is_named(const struct selection *selection, const struct task *task)
{
	const struct workload_candidate candidate = candidate_of(task);

	for (size_t i = 0; i < selection->nr_workloads; i++)
		if (workload_has(&selection->workloads[i], &candidate))
			return true;
	return selection_names_pid(selection, task->pid);
}

/* Whether the selection asks about something that the sums of @table cannot tell apart. */
static bool splits_sums(const struct selection *selection, const struct task_table *table)
{
	for (size_t i = 0; i < selection->nr_workloads; i++)
		if (selection->workloads[i].pid)
			return true;
	return selection->cpus || selection->nr_pids || table->lost;
}

static void select_tasks(const struct selection *selection, struct task_table *table)
{
	bool *chosen = xcalloc(table->nr_tasks, sizeof(*chosen));

	for (size_t i = 0; selection->cpus && i < table->nr_placements; i++)
		if (cpumask_has(selection->cpus, table->placements[i].cpu))
			chosen[table->placements[i].task] = true;
	for (size_t i = 0; i < table->nr_tasks; i++) {
		chosen[i] |= !selection->cpus || cpumask_has(selection->cpus, table->tasks[i].cpu);
		chosen[i] &=
			!selection_names_tasks(selection) || is_named(selection, &table->tasks[i]);
	}
	if (table->nr_summings && splits_sums(selection, table))
		table->lost |= LOST_ANY_PART;
	task_table_filter(table, chosen);
	free(chosen);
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

/* A thread that exited may be in a sum. Then its process or its name stands for it. */
static bool has_thread(const struct task_table *table, const struct named_thread *thread)
{
	for (size_t i = 0; table->nr_summings && i < table->nr_tasks; i++)
		if (task_is_sum(&table->tasks[i]) ? !strcmp(table->tasks[i].comm, thread->comm)
						  : table->tasks[i].pid == thread->pid)
			return true;
	return task_table_find(table, thread->pid, thread->tid);
}

static void select_worst_waits(const struct selection *selection, struct interval *interval)
{
	struct worst_waits *worst = &interval->latency.worst;
	size_t kept = 0;

	for (const struct worst_wait *wait = worst->items;
	     wait < ARRAY_END(worst->items, worst->count); wait++)
		if (has_thread(&interval->tasks, &wait->thread) &&
		    (!selection->cpus || cpumask_has(selection->cpus, wait->cpu)))
			worst->items[kept++] = *wait;
	worst->count = kept;
}

static bool is_wholly_chosen(const struct selection *selection, const char *path)
{
	for (size_t i = 0; i < selection->nr_workloads && !selection->cpus; i++)
		if (workload_has_cgroup(&selection->workloads[i], path))
			return true;
	return false;
}

/*
 * Keeps a cgroup and its ancestors. One that also has tasks outside the selection keeps its limits,
 * which still apply, but loses its usage, which is not all the selection's.
 */
static void keep_with_ancestors(struct cgroup_table *kept, const struct interval *interval,
				const struct selection *selection, const char *path)
{
	struct intern_set held = { 0 };

	for (; path && !cgroup_table_find(kept, path); path = cgroup_parent(&held, path)) {
		const struct cgroup_interval *found = cgroup_table_find(&interval->cgroups, path);
		struct cgroup_interval cgroup;

		if (!found)
			continue;
		cgroup = *found;
		cgroup.threads = (struct group_sums){ 0 };
		if (!is_wholly_chosen(selection, path))
			cgroup.changes.present &= ~(1U << CGROUP_USAGE_NS);
		cgroup_table_add(kept, &cgroup);
	}
	intern_set_free(&held);
}

/* Reports list every quota under -p and -C, though not these cgroups' other figures. */
static void keep_quotas(struct cgroup_table *kept, const struct cgroup_table *all)
{
	const struct cgroup_interval *quota;

	for (size_t i = 0; (quota = cgroup_table_quota(all, i)); i++)
		if (!cgroup_table_find(kept, quota->path))
			cgroup_table_add(kept,
					 &(struct cgroup_interval){ .path = quota->path,
								    .settings = quota->settings,
								    .changes = quota->changes });
}

static void select_cgroups(const struct selection *selection, struct interval *interval)
{
	struct cgroup_table kept = { 0 };

	for (size_t i = 0; i < interval->cgroups.count; i++)
		if (is_wholly_chosen(selection, interval->cgroups.cgroups[i].path))
			keep_with_ancestors(&kept, interval, selection,
					    interval->cgroups.cgroups[i].path);
	for (size_t i = 0; i < interval->tasks.nr_tasks; i++)
		keep_with_ancestors(&kept, interval, selection, interval->tasks.tasks[i].cgroup);
	if (!selection->nr_workloads)
		keep_quotas(&kept, &interval->cgroups);
	cgroup_table_add_tasks(&kept, &interval->tasks);
	cgroup_table_free(&interval->cgroups);
	interval->cgroups = kept;
}

void selection_apply(const struct selection *selection, struct interval *interval)
{
	if (selection->cpus || selection_names_tasks(selection)) {
		select_tasks(selection, &interval->tasks);
		select_worst_waits(selection, interval);
		select_cgroups(selection, interval);
	}
	if (selection->cpus)
		select_cpus(selection->cpus, interval);
}
