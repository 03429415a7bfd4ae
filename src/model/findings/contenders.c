// SPDX-License-Identifier: MIT
#include "model/findings/contenders.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

static uint64_t name_key(const char *name, const char *cgroup)
{
	return map_hash(name, strnlen(name, SHORT_COMM_SIZE - 1)) ^ map_addresses(cgroup, NULL);
}

static uint64_t key_of(const struct task *task, const char *cgroup)
{
	return name_key(task_process_name(task), cgroup) + map_pair(task->policy, task->priority);
}

static uint64_t demand_ns(const struct task *task)
{
	return (task->counters[THREAD_RUN_NS] + task->counters[THREAD_WAIT_NS]) /
	       task_nr_threads(task);
}

static void add_task(struct contenders *contenders, struct map *by_key,
		     const struct interval *interval, const struct task *task)
{
	const double elapsed_s = seconds(interval->elapsed_ns);
	const double run_s = seconds(task->counters[THREAD_RUN_NS]);
	const bool is_us = interval->machine->pid && task->pid == interval->machine->pid;
	/*
	 * Findings exempt schedtop, so another process with our name must be a separate contender.
	 */
	const uint64_t key = key_of(task, task->cgroup) + is_us;
	const size_t at = map_find_or_add(by_key, key, contenders->count);
	struct contender *contender;

	if (at == contenders->count)
		*ARRAY_APPEND(contenders->items, contenders->count) = (struct contender){
			.name = task_process_name(task), .top = task, .is_us = is_us
		};
	contender = &contenders->items[at];
	if (task->cgroup == contender->top->cgroup && demand_ns(task) >= demand_ns(contender->top))
		contender->top = task;
	contenders->next[task - interval->tasks.tasks] = contender->first;
	contender->first = task;
	contender->nr_threads += task_nr_threads(task);
	contender->nr_runnable += task_nr_runnable(task);
	/* Threads that a scan read late can seem to have used more CPUs than there are. */
	contender->run = MIN(contender->run + run_s / elapsed_s, (double)interval->last->nr_cpus);
	contender->run_length_sum +=
		run_s / elapsed_s * run_s /
		(double)MAX(task->counters[THREAD_VOLUNTARY], task_nr_threads(task));
	contender->wait += seconds(task->counters[THREAD_WAIT_NS]) / elapsed_s;
	contender->sleeps += (double)task->counters[THREAD_VOLUNTARY] / elapsed_s;
	contender->timeslices += (double)task->counters[THREAD_TIMESLICES] / elapsed_s;
}

static int longest_wait_first(const void *left, const void *right)
{
	const struct contender *a = left, *b = right;

	return a->wait != b->wait ? ORDER(b->wait, a->wait) : ORDER(a->top->tid, b->top->tid);
}

/* A process whose threads differ in priority is several contenders. The busiest stands for it. */
static void keep_busiest(const struct contenders *contenders, struct map *map, uint64_t key,
			 size_t at)
{
	size_t other;

	if (!map_get(map, key, &other) || contenders->items[other].run < contenders->items[at].run)
		map_set(map, key, at);
}

/*
 * A process that was already a zombie when first seen has no cgroup. Such tasks are added last,
 * each to the busiest contender with the same name, policy and priority.
 */
static void add_tasks(struct contenders *contenders, const struct interval *interval)
{
	const struct task_table *table = &interval->tasks;
	struct map by_key = { 0 };

	/* Backwards, so that each list comes out in the table's order. */
	for (size_t i = table->nr_tasks; i--;)
		if (table->tasks[i].cgroup)
			add_task(contenders, &by_key, interval, &table->tasks[i]);
	for (size_t at = 0; at < contenders->count; at++)
		keep_busiest(contenders, &by_key, key_of(contenders->items[at].top, NULL), at);
	for (size_t i = table->nr_tasks; i--;)
		if (!table->tasks[i].cgroup)
			add_task(contenders, &by_key, interval, &table->tasks[i]);
	map_free(&by_key);
}

static void index_contender(struct contenders *contenders, const struct task *tasks, size_t at)
{
	const struct contender *contender = &contenders->items[at];

	keep_busiest(contenders, &contenders->by_name,
		     name_key(contender->name, contender->top->cgroup), at);
	for (const struct task *task = contender->first; task;
	     task = contenders->next[task - tasks]) {
		contenders->of_task[task - tasks] = at;
		keep_busiest(contenders, &contenders->by_pid, (uint64_t)task->pid, at);
		if (!task->cgroup)
			keep_busiest(contenders, &contenders->by_name,
				     name_key(contender->name, NULL), at);
	}
}

static void mark_partial(struct contenders *contenders, const struct task_table *table)
{
	for (size_t i = 0; i < table->nr_tasks; i++) {
		const size_t own = contenders->of_task[i];
		size_t busiest;

		if (table->tasks[i].pid > 0 &&
		    map_get(&contenders->by_pid, (uint64_t)table->tasks[i].pid, &busiest) &&
		    busiest != own)
			contenders->items[own].partial = contenders->items[busiest].partial = true;
	}
}

void contenders_make(struct contenders *contenders, const struct interval *interval)
{
	const struct task_table *table = &interval->tasks;

	*contenders = (struct contenders){ .of_task = xcalloc(table->nr_tasks, sizeof(size_t)),
					   .next = xcalloc(table->nr_tasks,
							   sizeof(const struct task *)) };
	add_tasks(contenders, interval);
	ARRAY_SORT(contenders->items, contenders->count, longest_wait_first);
	for (size_t at = 0; at < contenders->count; at++)
		index_contender(contenders, table->tasks, at);
	mark_partial(contenders, table);
}

void contenders_free(struct contenders *contenders)
{
	map_free(&contenders->by_pid);
	map_free(&contenders->by_name);
	free(contenders->items);
	free(contenders->of_task);
	free(contenders->next);
}

const struct contender *contenders_find(const struct contenders *contenders,
					const struct culprit *culprit)
{
	size_t at;

	if (culprit->kind == CULPRIT_TASK &&
	    ((culprit->pid && map_get(&contenders->by_pid, (uint64_t)culprit->pid, &at)) ||
	     map_get(&contenders->by_name, name_key(culprit->comm, culprit->cgroup), &at)))
		return &contenders->items[at];
	return NULL;
}
