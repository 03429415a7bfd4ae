// SPDX-License-Identifier: MIT
/* Adding intervals up. */
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "model/groups/cgroup_steps.h"
#include "model/interval/interval.h"

/* A window over a fork storm must not grow for ever. Past this, its lightest threads are let go. */
enum {
	MOST_TASKS = 32768
};

/* The latest shape wins. A level that has gone keeps its counts, after the others. */
static void add_domains(struct cpu_interval *total, const struct cpu_interval *part)
{
	struct domain_interval *domains =
		xreallocarray(xmemdup(part->domains, part->nr_domains, sizeof(*domains)),
			      part->nr_domains + total->nr_domains, sizeof(*domains));
	size_t count = part->nr_domains;

	for (size_t i = 0; i < total->nr_domains; i++) {
		const struct domain_interval *earlier = &total->domains[i];
		size_t at = 0;

		while (at < part->nr_domains && !domains_same_level(&domains[at], earlier))
			at++;
		if (at < part->nr_domains) {
			domain_interval_add(&domains[at], earlier, OVER_TIME);
		} else if (earlier->coverage.nr_cpus) {
			domains[count] = *earlier;
			domains[count++].retired = true;
		}
	}
	free(total->domains);
	total->domains = domains;
	total->nr_domains = count;
}

static void admit_new_cpus(struct interval *window, const struct interval *next)
{
	size_t count = window->nr_cpus;

	for (size_t i = 0; i < next->nr_cpus; i++)
		count += !interval_cpu(window, next->cpus[i].id);
	if (count == window->nr_cpus)
		return;
	window->cpus = xreallocarray(window->cpus, count, sizeof(*window->cpus));
	count = window->nr_cpus;
	for (size_t i = 0; i < next->nr_cpus; i++)
		if (!interval_cpu(window, next->cpus[i].id))
			window->cpus[count++] = (struct cpu_interval){ .id = next->cpus[i].id };
	window->nr_cpus = count;
	ARRAY_SORT(window->cpus, window->nr_cpus, order_by_int);
}

static void add_cpus(struct interval *window, const struct interval *next)
{
	struct cpu_interval offline = { 0 };

	for (int i = 0; i < NR_CPU_TALLIES; i++)
		offline.tallies[i] = tally_missing(REASON_HOTPLUG);
	admit_new_cpus(window, next);
	for (size_t i = 0; i < window->nr_cpus; i++) {
		const struct cpu_interval *part = interval_cpu(next, window->cpus[i].id);

		cpu_interval_add(&window->cpus[i], part ? part : &offline, OVER_TIME);
		add_domains(&window->cpus[i], part ? part : &offline);
	}
}

static uint64_t weight(const struct task *task)
{
	return task->counters[THREAD_RUN_NS] + task->counters[THREAD_WAIT_NS];
}

static int heaviest_first(const void *a, const void *b)
{
	return ORDER(*(const uint64_t *)b, *(const uint64_t *)a);
}

static bool is_heavier(const struct task *task, const void *threshold)
{
	return weight(task) > *(const uint64_t *)threshold;
}

/* Their time is not lost: it joins that of the tasks that no poll saw. */
static void shed_light_tasks(struct interval *window)
{
	struct task_table *table = &window->tasks;
	uint64_t *weights = xcalloc(table->nr_tasks, sizeof(*weights));
	uint64_t threshold;

	for (size_t i = 0; i < table->nr_tasks; i++)
		weights[i] = weight(&table->tasks[i]);
	ARRAY_SORT(weights, table->nr_tasks, heaviest_first);
	threshold = weights[MOST_TASKS / 2];
	free(weights);
	for (size_t i = 0; i < table->nr_placements; i++) {
		const struct placement *placement = &table->placements[i];
		struct cpu_interval *cpu = interval_cpu(window, placement->cpu);

		if (cpu && !is_heavier(&table->tasks[placement->task], &threshold))
			cpu->tallies[TALLY_UNATTRIBUTED_NS].sum += placement->run_ns;
	}
	task_table_filter(table, is_heavier, &threshold);
}

/*
 * A thread that polls skipped brings counts from before @next. Those belong to the window as far
 * as it reaches back, and their run time was until now that of no task.
 */
static void add_unread_counts(struct interval *window, const struct interval *next)
{
	for (size_t i = 0; next->elapsed_ns && i < next->tasks.nr_tasks; i++) {
		const uint64_t covered_ns = MIN(next->tasks.tasks[i].unread_ns, window->elapsed_ns);
		struct cpu_interval *cpu;
		struct task earlier;

		if (!covered_ns)
			continue;
		earlier = next->tasks.tasks[i];
		earlier.runnable_polls = 0;
		earlier.latency = NULL;
		for (int k = 0; k < NR_THREAD_COUNTERS; k++)
			earlier.counters[k] =
				round_to_u64((double)earlier.counters[k] * (double)covered_ns /
					     (double)next->elapsed_ns);
		task_table_add(&window->tasks, &earlier);
		cpu = interval_cpu(window, earlier.cpu);
		if (cpu)
			cpu->tallies[TALLY_UNATTRIBUTED_NS].sum =
				clamped_delta(earlier.counters[THREAD_RUN_NS],
					      cpu->tallies[TALLY_UNATTRIBUTED_NS].sum);
	}
}

void interval_add(struct interval *window, const struct interval *next)
{
	add_unread_counts(window, next);
	if (!window->last || window->no_tasks)
		window->no_tasks = next->no_tasks;
	if (!window->first)
		window->first = sample_hold(next->first);
	if (next->gap)
		window->gap = next->gap;
	sample_hold(next->last);
	sample_release(window->last);
	window->last = next->last;
	window->machine = next->machine;
	ext_interval_add(&window->ext, &next->ext, window->elapsed_ns);
	window->elapsed_ns += next->elapsed_ns;
	window->jiffies += next->jiffies;
	window->nr_polls += next->nr_polls;
	window->folding.nr_polls += next->folding.nr_polls;
	window->folding.nr_threads += next->folding.nr_threads;
	window->folding.nr_cgroups += next->folding.nr_cgroups;
	window->worst_late_ns = MAX(window->worst_late_ns, next->worst_late_ns);
	if (fabs(next->clock_step_s) > fabs(window->clock_step_s))
		window->clock_step_s = next->clock_step_s;
	for (int i = 0; i < NR_SYSTEM_TALLIES; i++)
		tally_add(&window->tallies[i], &next->tallies[i], OVER_TIME);
	for (int i = 0; i < NR_WAIT_BUCKETS; i++)
		window->waits[i] += next->waits[i];
	for (size_t i = 0; i < next->nr_moves; i++)
		interval_add_move(window, &next->moves[i]);
	machine_latency_merge(&window->latency, &next->latency);
	add_cpus(window, next);
	task_table_merge(&window->tasks, &next->tasks, NULL, NULL);
	if (window->tasks.nr_tasks > MOST_TASKS + next->tasks.nr_tasks)
		shed_light_tasks(window);
	interval_add_cgroups(window, next);
}
