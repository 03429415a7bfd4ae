// SPDX-License-Identifier: MIT
#include "model/groups/group_totals.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

enum {
	/* Polls are said to have missed threads once that is more than this much of the time. */
	MISSED_PERCENT = 5
};

/* Threads and cgroups are read at different moments, so less than this is no sign of any. */
#define LEAST_MISSED_NS (20 * NS_PER_MS)

static bool is_notable_miss(uint64_t missed_ns, uint64_t run_ns)
{
	return missed_ns > MAX(run_ns / 100 * MISSED_PERCENT, LEAST_MISSED_NS);
}

/* The processes of one name in one group. */
struct program {
	struct group *group;
	const char *name;
	uint64_t run_ns;
	uint32_t nr_processes;
};

struct counts {
	struct map processes; /* the pairs of group and PID that have been counted */
	struct program *programs;
	size_t nr_programs;
	struct map by_group_and_name;
};

static struct program *program_in(struct counts *counts, struct group *group, const char *name)
{
	size_t at = counts->nr_programs;

	if (!counts->programs ||
	    !map_get(&counts->by_group_and_name, map_addresses(group, name), &at)) {
		map_set(&counts->by_group_and_name, map_addresses(group, name), at);
		*ARRAY_APPEND(counts->programs, counts->nr_programs) =
			(struct program){ group, name, 0, 0 };
	}
	return &counts->programs[at];
}

static int shortest_first(const void *left, const void *right)
{
	const struct program *a = left, *b = right;

	return a->run_ns != b->run_ns ? ORDER(a->run_ns, b->run_ns) : strcmp(b->name, a->name);
}

static void count_task(struct counts *counts, struct groups *groups, struct group *group,
		       const struct task *task)
{
	const char *name =
		task->process ? task->process->name : intern_text_in(&groups->held, task->comm);
	const bool is_new = task->tid == task->pid && task->born;

	group->nr_own_threads++;
	for (; group; group = group->parent) {
		const uint64_t key = map_addresses(group, NULL) + (uint64_t)task->pid;
		struct program *program = program_in(counts, group, name);
		size_t unused;

		if (!map_get(&counts->processes, key, &unused)) {
			map_set(&counts->processes, key, 0);
			group->nr_processes += MAX(task->folded.nr_processes, 1);
			program->nr_processes += MAX(task->folded.nr_processes, 1);
		}
		program->run_ns += task->counters[THREAD_RUN_NS];
		group->nr_threads += task->exited_threads ? 0 : MAX(task->folded.nr_threads, 1);
		group->has_new_process |= is_new;
	}
}

static void count_tasks(struct groups *groups, const struct task_table *tasks)
{
	struct counts counts = { 0 };

	for (size_t i = 0; i < tasks->nr_tasks; i++) {
		const struct group_sums sums = group_sums_of(&tasks->tasks[i]);

		if (!groups->of_task[i])
			continue;
		count_task(&counts, groups, groups->of_task[i], &tasks->tasks[i]);
		if (groups->by != GROUP_BY_CGROUP)
			group_sums_add(&groups->of_task[i]->threads, &sums);
	}
	ARRAY_SORT(counts.programs, counts.nr_programs, shortest_first);
	for (size_t i = 0; i < counts.nr_programs; i++) {
		counts.programs[i].group->main_program = counts.programs[i].name;
		counts.programs[i].group->nr_main_processes = counts.programs[i].nr_processes;
	}
	map_free(&counts.processes);
	map_free(&counts.by_group_and_name);
	free(counts.programs);
}

static struct tally sum_over_cpus(const struct interval *interval, enum cpu_tally tally)
{
	struct tally sum = { 0 };

	for (size_t i = 0; i < interval->nr_cpus; i++)
		tally_add(&sum, &interval->cpus[i].tallies[tally], OVER_CPUS);
	return sum;
}

/*
 * Ticks can miss any amount of work. So the root takes the CPUs' busy time, which has been checked
 * against exact sources, and is never less than the rows below it.
 */
static struct tally usage_of(const struct group *group)
{
	const struct cgroup_interval *cgroup = group->cgroup;
	struct tally usage = tally_of(cgroup->changes.values[CGROUP_USAGE_NS],
				      group->interval->elapsed_ns, cgroup->estimate);
	struct tally busy;

	if (!cgroup->tick_sampled)
		return usage;
	busy = sum_over_cpus(group->interval, TALLY_BUSY_NS);
	if (tally_known(&busy))
		usage = busy;
	usage.sum = MAX(usage.sum, group->run_ns);
	return usage;
}

/*
 * Without a counter of its own, a group has only the time of the threads that polls saw. Time that
 * belongs to no task may be its own if it starts processes.
 */
static void settle_run_time(struct group *group, uint64_t unattributed)
{
	const struct cgroup_interval *cgroup = group->cgroup;

	if (cgroup && cgroup_counted(&cgroup->changes, CGROUP_USAGE_NS)) {
		const struct tally usage = usage_of(group);
		const uint64_t remainder_ns = clamped_delta(group->run_ns, usage.sum);

		group->remainder_ns = is_notable_miss(remainder_ns, usage.sum) ? remainder_ns : 0;
		group->run_ns = usage.sum;
		group->run_estimate = usage.coverage.estimate;
		group->threads_missed = is_notable_miss(
			clamped_delta(group->threads.run_ns, group->run_ns), group->run_ns);
	} else if (group->has_new_process && is_notable_miss(unattributed, group->run_ns)) {
		group->run_estimate = group->threads_missed = true;
	}
}

void groups_add_up(struct groups *groups)
{
	const uint64_t unattributed = sum_over_cpus(groups->interval, TALLY_UNATTRIBUTED_NS).sum;

	count_tasks(groups, &groups->interval->tasks);
	for (size_t i = 0; i < groups->count; i++) {
		groups->all[i]->run_ns = groups->all[i]->threads.run_ns;
		groups->all[i]->run_estimate = groups->all[i]->threads.run_estimate;
	}
	for (size_t i = groups->count; i--;) {
		struct group *group = groups->all[i], *parent = group->parent;

		settle_run_time(group, unattributed);
		if (!parent)
			continue;
		group_sums_add(&parent->threads, &group->threads);
		parent->run_ns += group->run_ns;
		parent->run_estimate |= group->run_estimate;
		parent->threads_missed |= group->threads_missed;
	}
}

/* To find the group of a culprit that has only a PID. */
struct culprit_index {
	const struct groups *groups;
	struct map task_by_pid;
};

static const struct group *group_of_culprit(const struct culprit_index *index,
					    const struct culprit *culprit)
{
	const struct groups *groups = index->groups;
	size_t at;

	if (groups->by == GROUP_BY_CGROUP && culprit->cgroup)
		return groups_find_cgroup(groups, culprit->cgroup);
	return culprit->pid && map_get(&index->task_by_pid, (uint64_t)culprit->pid, &at)
		       ? groups->of_task[at]
		       : NULL;
}

/* A build is named by its make, not by each compiler: the highest process with several below it. */
static const struct group *telling_tree(const struct group *victim, const struct group *culprit)
{
	const struct group *named = culprit;

	for (culprit = culprit->parent; culprit && !group_contains(culprit, victim);
	     culprit = culprit->parent)
		if (culprit->first_child->next_sibling)
			named = culprit;
	return named;
}

/* A culprit whose group is unknown, as when -w has left it out, may still have its group's name. */
static struct culprit as_seen_from(const struct group *victim, const struct group *other,
				   const struct culprit *culprit, struct intern_set *held)
{
	struct culprit seen = { .kind = CULPRIT_GROUP, .wait_ns = culprit->wait_ns };

	if (group_contains(victim, other))
		seen.kind = CULPRIT_SELF;
	else if (other)
		seen.cgroup =
			(victim->by == GROUP_BY_TREE ? telling_tree(victim, other) : other)->name;
	else if (victim->by == GROUP_BY_CGROUP && culprit->cgroup)
		seen.cgroup = culprit->cgroup;
	else if (victim->by == GROUP_BY_NAME && culprit->kind == CULPRIT_TASK)
		seen.cgroup = intern_text_in(held, culprit->comm);
	else
		return *culprit;
	if (seen.cgroup == victim->name && !victim->own_tasks)
		return (struct culprit){ .kind = CULPRIT_SELF, .wait_ns = culprit->wait_ns };
	return seen;
}

static void add_task_latency(const struct culprit_index *index, struct group *lowest,
			     const struct latency *latency, struct intern_set *held)
{
	const struct culprits *culprits = &latency->delayed_by;

	for (struct group *group = lowest; group; group = group->parent) {
		histogram_merge(&group->latency.waits, &latency->waits);
		group->latency.delayed_by.estimate |= culprits->estimate;
	}
	for (size_t i = 0; i < culprits->count; i++) {
		const struct group *other = group_of_culprit(index, &culprits->items[i]);

		for (struct group *group = lowest; group; group = group->parent) {
			const struct culprit seen =
				as_seen_from(group, other, &culprits->items[i], held);

			culprits_add(&group->latency.delayed_by, &seen);
		}
	}
}

void groups_add_latency(struct groups *groups)
{
	const struct task_table *tasks = &groups->interval->tasks;
	struct culprit_index index = { .groups = groups };

	for (size_t i = 0; i < tasks->nr_tasks; i++)
		map_set(&index.task_by_pid, (uint64_t)tasks->tasks[i].pid, i);
	for (size_t i = 0; i < tasks->nr_tasks; i++)
		if (tasks->tasks[i].latency)
			add_task_latency(&index, groups->of_task[i], tasks->tasks[i].latency,
					 &groups->held);
	for (size_t i = 0; i < groups->count; i++) {
		culprits_sort(&groups->all[i]->latency.delayed_by);
		groups->all[i]->waits = latency_summarize(&groups->all[i]->latency);
	}
	map_free(&index.task_by_pid);
}
