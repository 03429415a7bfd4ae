// SPDX-License-Identifier: MIT
#include "model/fold/fold.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "model/fold/fold_log.h"
#include "model/fold/unfold.h"
#include "model/groups/cgroup_path.h"

/* Something to keep or not. */
struct candidate {
	uint64_t weight;
	size_t at;
};

static int heaviest_first(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return a->weight != b->weight ? ORDER(b->weight, a->weight) : ORDER(a->at, b->at);
}

/* Takes over @candidates. */
static bool *choose_heaviest(struct candidate *candidates, size_t count, size_t most)
{
	bool *chosen = xcalloc(count, sizeof(*chosen));

	ARRAY_SORT(candidates, count, heaviest_first);
	for (size_t i = 0; i < MIN(count, most); i++)
		chosen[candidates[i].at] = true;
	free(candidates);
	return chosen;
}

static uint64_t thread_weight(const struct interval *interval, const struct thread *thread)
{
	const struct task *task = task_table_find(&interval->tasks, thread->pid, thread->tid);

	if (thread->folded.nr_threads)
		return 0;
	/* Without an interval nothing is known of them, but the runnable ones will matter next. */
	if (!task)
		return thread->now.state == 'R';
	return 1 + task->counters[THREAD_RUN_NS] + task->counters[THREAD_WAIT_NS] +
	       thread->exited_threads_ns;
}

static void choose_thread(bool *kept, const struct sample *sample, int tid)
{
	const struct thread *thread = sample_thread(sample, tid);

	if (thread && !thread->folded.nr_threads)
		kept[thread - sample->threads] = true;
}

/* An entry for each of the sample's threads. */
static bool *choose_threads(const struct sample *sample, const struct interval *interval,
			    const struct findings *found)
{
	struct candidate *candidates = xcalloc(sample->nr_threads, sizeof(*candidates));
	bool *kept;

	for (size_t i = 0; i < sample->nr_threads; i++)
		candidates[i] =
			(struct candidate){ thread_weight(interval, &sample->threads[i]), i };
	kept = choose_heaviest(candidates, sample->nr_threads, KEPT_THREADS + sample->nr_cpus);
	for (size_t i = 0; i < found->count; i++)
		for (size_t k = 0; k < found->items[i].nr_tasks; k++)
			choose_thread(kept, sample, found->items[i].tasks[k].tid);
	for (size_t i = 0; sample->latency && i < sample->latency->machine.worst.count; i++)
		choose_thread(kept, sample, sample->latency->machine.worst.items[i].thread.tid);
	return kept;
}

static void keep_task(bool *kept_tasks, const struct interval *interval, const struct task *task)
{
	if (task)
		kept_tasks[task - interval->tasks.tasks] = true;
}

/*
 * Copies a thread that stays, with what a reader would otherwise look for in the sample before.
 * Its process's exited threads stay with it, less any that the switch log has named.
 */
static void keep_thread(struct sample *bounded, bool *kept_tasks, const struct interval *interval,
			const struct thread *thread)
{
	struct thread *copy = ARRAY_APPEND(bounded->threads, bounded->nr_threads);
	const struct task *task = task_table_find(&interval->tasks, thread->pid, thread->tid);
	const struct task *exited =
		thread->exited_threads_ns ? task_table_exited_threads(&interval->tasks, thread->pid)
					  : NULL;

	*copy = *thread;
	copy->was_frozen = task && task->was_frozen;
	if (exited && interval->last->latency)
		copy->exited_threads_ns = exited->counters[THREAD_RUN_NS];
	keep_task(kept_tasks, interval, task);
	keep_task(kept_tasks, interval, copy->exited_threads_ns ? exited : NULL);
}

static void mark_split_processes(struct sample *bounded, const struct task_table *table,
				 const bool *kept_tasks)
{
	struct map split = { 0 };
	size_t unused;

	for (size_t i = 0; i < table->nr_tasks; i++)
		if (!kept_tasks[i])
			map_set(&split, (uint64_t)table->tasks[i].pid, 0);
	for (struct thread *thread = bounded->threads;
	     thread < ARRAY_END(bounded->threads, bounded->nr_threads); thread++)
		thread->siblings_folded |= map_get(&split, (uint64_t)thread->pid, &unused);
	map_free(&split);
}

static void fold_threads(struct sample *bounded, const struct sample *sample,
			 const struct interval *interval, const struct findings *found)
{
	bool *kept = choose_threads(sample, interval, found);
	bool *kept_tasks = xcalloc(interval->tasks.nr_tasks, sizeof(*kept_tasks));
	struct sums sums;

	for (size_t i = 0; i < sample->nr_threads; i++)
		if (kept[i])
			keep_thread(bounded, kept_tasks, interval, &sample->threads[i]);
	mark_split_processes(bounded, &interval->tasks, kept_tasks);
	sums_make(&sums, &interval->tasks, kept_tasks, KEPT_SUMS + sample->nr_cpus, &bounded->held);
	for (size_t i = 0; i < sums.count; i++)
		*ARRAY_APPEND(bounded->threads, bounded->nr_threads) = sums.entries[i];
	sample_sort_threads(bounded);
	if (sample->latency && interval->last)
		bounded->latency = fold_log(sample->latency, &interval->tasks, &sums);
	sums_free(&sums);
	free(kept_tasks);
	free(kept);
}

static uint64_t cgroup_weight(const struct cgroup_sample *cgroup)
{
	static const enum cgroup_counter times[] = { CGROUP_USAGE_NS, CGROUP_SOME_NS,
						     CGROUP_THROTTLED_NS };
	uint64_t weight = 0;

	for (size_t i = 0; i < ARRAY_SIZE(times); i++)
		weight += clamped_delta(cgroup->before[times[i]], cgroup->now.values[times[i]]);
	return weight;
}

/* Its ancestors too, since their weights and quotas apply to it. */
static void choose_cgroup(bool *kept, const struct sample *sample, const char *path)
{
	for (size_t i = 0; path && *path && i < sample->nr_cgroups; i++)
		kept[i] = kept[i] || cgroup_contains(sample->cgroups[i].path, path);
}

static bool *choose_cgroups(const struct sample *bounded, const struct sample *sample,
			    const struct findings *found)
{
	struct candidate *candidates = xcalloc(sample->nr_cgroups, sizeof(*candidates));
	bool *heavy, *kept = xcalloc(sample->nr_cgroups, sizeof(*kept));

	for (size_t i = 0; i < sample->nr_cgroups; i++)
		candidates[i] = (struct candidate){ cgroup_weight(&sample->cgroups[i]), i };
	heavy = choose_heaviest(candidates, sample->nr_cgroups, KEPT_CGROUPS + sample->nr_cpus);
	for (size_t i = 0; i < sample->nr_cgroups; i++)
		if (heavy[i])
			choose_cgroup(kept, sample, sample->cgroups[i].path);
	for (size_t i = 0; i < found->count; i++)
		choose_cgroup(kept, sample, found->items[i].cgroup);
	for (size_t i = 0; i < bounded->nr_threads; i++)
		choose_cgroup(kept, sample, bounded->threads[i].cgroup);
	free(heavy);
	return kept;
}

/* A group that is left out still counts in its parent's counters. */
static void fold_cgroups(struct sample *bounded, const struct sample *sample,
			 const struct findings *found)
{
	bool *kept = choose_cgroups(bounded, sample, found);

	for (size_t i = 0; i < sample->nr_cgroups; i++)
		if (kept[i])
			*ARRAY_APPEND(bounded->cgroups, bounded->nr_cgroups) = sample->cgroups[i];
	bounded->folded->nr_cgroups = sample->nr_cgroups - bounded->nr_cgroups;
	free(kept);
}

static void fold_sched(struct sample *bounded, const struct sched_sample *all)
{
	struct sched_sample *sched = &bounded->sched;
	struct map pids = { 0 };
	size_t unused;

	sched->autogroups = NULL;
	sched->budgets = NULL;
	sched->nr_autogroups = sched->nr_budgets = 0;
	for (size_t i = 0; i < bounded->nr_threads; i++)
		map_set(&pids, (uint64_t)bounded->threads[i].pid, i);
	for (size_t i = 0; i < all->nr_autogroups; i++)
		if (map_get(&pids, (uint64_t)all->autogroups[i].pid, &unused))
			*ARRAY_APPEND(sched->autogroups, sched->nr_autogroups) = all->autogroups[i];
	for (size_t i = 0; i < all->nr_budgets; i++)
		if (sample_thread(bounded, all->budgets[i].tid))
			*ARRAY_APPEND(sched->budgets, sched->nr_budgets) = all->budgets[i];
	map_free(&pids);
}

static struct fold_totals *save_totals(const struct interval *interval)
{
	const size_t nr_cpus = interval->gap ? 0 : interval->nr_cpus;
	struct fold_totals *totals = xcalloc(1, fold_totals_size(nr_cpus));

	totals->nr_cpus = nr_cpus;
	for (size_t i = 0; i < nr_cpus; i++)
		for (size_t k = 0; k < NR_FOLDED_TALLIES; k++)
			totals->cpus[i][k] = interval->cpus[i].tallies[folded_cpu_tallies[k]];
	return totals;
}

static bool is_small(const struct sample *sample, const struct interval *interval)
{
	return MAX(sample->nr_threads, interval->tasks.nr_tasks) <=
		       KEPT_THREADS + sample->nr_cpus &&
	       sample->nr_cgroups <= KEPT_CGROUPS + sample->nr_cpus;
}

struct sample *fold_sample(struct sample *sample, const struct interval *interval,
			   const struct findings *found)
{
	struct sample *bounded;

	if (sample->folded || is_small(sample, interval))
		return sample_hold(sample);
	bounded = sample_derive(sample);
	bounded->folded = save_totals(interval);
	fold_threads(bounded, sample, interval, found);
	fold_cgroups(bounded, sample, found);
	fold_sched(bounded, &sample->sched);
	return bounded;
}
