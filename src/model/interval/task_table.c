// SPDX-License-Identifier: MIT
#include "model/interval/task_table.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"

void task_add_counts(struct task *total, const struct task *part)
{
	/* A thread's last moments have only a run time, so the other counts fall a little short. */
	if (total->short_lived != part->short_lived) {
		total->present |= part->present;
		total->wait_estimate = total->counts_estimate = true;
	} else {
		/* Among very many threads, switches are counted only for those that ran much. */
		const uint32_t partial =
			(total->present ^ part->present) & COUNTERS_BEFORE(THREAD_WAKEUPS);

		total->present = (total->present & part->present) | partial;
		total->counts_estimate |= partial != 0;
	}
	for (int i = 0; i < NR_THREAD_COUNTERS; i++)
		total->counters[i] += part->counters[i];
	total->runnable_polls += part->runnable_polls;
	total->folded_polls += part->folded_polls;
	total->siblings_folded |= part->siblings_folded;
	total->run_estimate |= part->run_estimate;
	total->wait_estimate |= part->wait_estimate;
	total->counts_estimate |= part->counts_estimate;
}

static bool start_is_known(const struct task *task)
{
	return !task->short_lived || (task->start_ticks && !task->exited_threads);
}

static bool same_thread(const struct task *a, const struct task *b)
{
	return a->pid == b->pid &&
	       (!start_is_known(a) || !start_is_known(b) || a->start_ticks == b->start_ticks);
}

static uint64_t exited_threads_key(int pid)
{
	return map_pair(pid, -1);
}

struct task *task_table_exited_threads(const struct task_table *table, int pid)
{
	size_t at;

	return map_get(&table->by_tid, exited_threads_key(pid), &at) ? &table->tasks[at] : NULL;
}

struct task *task_table_find(const struct task_table *table, int pid, int tid)
{
	size_t at;

	if (map_get(&table->by_tid, (uint64_t)tid, &at))
		return &table->tasks[at];
	return task_table_exited_threads(table, pid);
}

size_t task_table_add(struct task_table *table, const struct task *task)
{
	const uint64_t key =
		task->exited_threads ? exited_threads_key(task->pid) : (uint64_t)task->tid;
	size_t at;
	const bool taken = table->tasks && map_get(&table->by_tid, key, &at);

	if (!taken || !same_thread(&table->tasks[at], task)) {
		/* Of the threads that have had one ID, a lookup finds the youngest. */
		if (!taken || !start_is_known(task) ||
		    task->start_ticks >= table->tasks[at].start_ticks)
			map_set(&table->by_tid, key, table->nr_tasks);
		at = table->nr_tasks;
		*ARRAY_APPEND(table->tasks, table->nr_tasks) = *task;
		table->tasks[at].latency = NULL;
	} else if (task->short_lived && !table->tasks[at].short_lived) {
		task_add_counts(&table->tasks[at], task);
		/* It may have called execve() since. Only a poll has a kernel thread's whole name.
		 */
		if (!table->tasks[at].kernel)
			TEXT_COPY(table->tasks[at].comm, task->comm);
	} else {
		struct task latest = *task;

		task_add_counts(&latest, &table->tasks[at]);
		if (table->tasks[at].folded.nr_threads > latest.folded.nr_threads)
			latest.folded = table->tasks[at].folded;
		latest.born |= table->tasks[at].born;
		latest.latency = table->tasks[at].latency;
		table->tasks[at] = latest;
	}
	latency_merge_into(&table->tasks[at].latency, task->latency);
	return at;
}

void task_table_place(struct task_table *table, const struct placement *placement)
{
	const uint64_t key = map_pair((int)placement->task, placement->cpu);
	size_t at;

	if (table->placements && map_get(&table->by_task_and_cpu, key, &at)) {
		table->placements[at].run_ns += placement->run_ns;
		table->placements[at].estimate |= placement->estimate;
	} else if (placement->run_ns) {
		map_set(&table->by_task_and_cpu, key, table->nr_placements);
		*ARRAY_APPEND(table->placements, table->nr_placements) = *placement;
	}
}

void task_table_merge(struct task_table *table, const struct task_table *part, task_filter keep,
		      const void *context)
{
	size_t *positions = xcalloc(part->nr_tasks, sizeof(*positions));

	for (size_t i = 0; i < part->nr_tasks; i++) {
		const struct task *task = &part->tasks[i];

		positions[i] =
			!keep || keep(task, context) ? task_table_add(table, task) : SIZE_MAX;
	}
	for (size_t i = 0; i < part->nr_placements; i++) {
		struct placement placement = part->placements[i];

		placement.task = positions[placement.task];
		if (placement.task != SIZE_MAX)
			task_table_place(table, &placement);
	}
	free(positions);
}

void task_table_filter(struct task_table *table, task_filter keep, const void *context)
{
	struct task_table kept = { 0 };

	task_table_merge(&kept, table, keep, context);
	task_table_free(table);
	*table = kept;
}

void task_table_free(struct task_table *table)
{
	for (size_t i = 0; i < table->nr_tasks; i++)
		latency_delete(table->tasks[i].latency);
	free(table->tasks);
	free(table->placements);
	map_free(&table->by_tid);
	map_free(&table->by_task_and_cpu);
	*table = (struct task_table){ 0 };
}
