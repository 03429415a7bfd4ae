// SPDX-License-Identifier: MIT
#include "model/findings/contenders.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "model/metrics/task_rows.h"

static uint64_t name_key(const char *name, const char *cgroup)
{
	return map_hash(name, strnlen(name, SHORT_COMM_SIZE - 1)) ^ map_addresses(cgroup, NULL);
}

static uint64_t key_of(const struct task *task)
{
	return name_key(task_process_name(task), task->cgroup) +
	       map_pair(task->policy, task->priority);
}

static uint64_t demand_ns(const struct task *task)
{
	return task->counters[THREAD_RUN_NS] + task->counters[THREAD_WAIT_NS];
}

static void add_task(struct contenders *contenders, const struct interval *interval,
		     const struct task *task)
{
	const double elapsed_s = seconds(interval->elapsed_ns);
	const double run_s = seconds(task->counters[THREAD_RUN_NS]);
	struct contender *contender;
	size_t at;

	if (!contenders->items || !map_get(&contenders->by_key, key_of(task), &at)) {
		at = contenders->count;
		map_set(&contenders->by_key, key_of(task), at);
		*ARRAY_APPEND(contenders->items, contenders->count) =
			(struct contender){ .name = task_process_name(task), .top = task };
	}
	contender = &contenders->items[at];
	if (demand_ns(task) > demand_ns(contender->top))
		contender->top = task;
	contender->nr_threads++;
	contender->nr_runnable += task->state == 'R';
	contender->nr_new += task_is_new(interval, task);
	contender->run += run_s / elapsed_s;
	contender->stint_sum +=
		run_s / elapsed_s * run_s / (double)MAX(task->counters[THREAD_VOLUNTARY], 1);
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

void contenders_make(struct contenders *contenders, const struct interval *interval)
{
	const struct task_table *table = &interval->tasks;

	*contenders = (struct contenders){ .of_task = xcalloc(table->nr_tasks, sizeof(size_t)) };
	for (size_t i = 0; i < table->nr_tasks; i++)
		add_task(contenders, interval, &table->tasks[i]);
	ARRAY_SORT(contenders->items, contenders->count, longest_wait_first);
	for (size_t at = 0; at < contenders->count; at++) {
		const struct contender *contender = &contenders->items[at];

		map_set(&contenders->by_key, key_of(contender->top), at);
		keep_busiest(contenders, &contenders->by_name,
			     name_key(contender->name, contender->top->cgroup), at);
	}
	for (size_t i = 0; contenders->items && i < table->nr_tasks; i++) {
		map_get(&contenders->by_key, key_of(&table->tasks[i]), &contenders->of_task[i]);
		keep_busiest(contenders, &contenders->by_pid, (uint64_t)table->tasks[i].pid,
			     contenders->of_task[i]);
	}
}

void contenders_free(struct contenders *contenders)
{
	map_free(&contenders->by_key);
	map_free(&contenders->by_pid);
	map_free(&contenders->by_name);
	free(contenders->items);
	free(contenders->of_task);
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

bool contender_is_schedtop(const struct contender *contender)
{
	return !strcmp(contender->name, "schedtop");
}
