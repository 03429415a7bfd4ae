// SPDX-License-Identifier: MIT
#include "model/latency/victims.h"

#include <string.h>

#include "base/memory.h"

/* Of the elapsed time. */
#define NOTICEABLE_SHARE 0.01

static bool is_held_up(const struct task_row *row)
{
	const struct culprit *main = &row->waits.main_culprit;

	return (double)main->wait_ns >= NOTICEABLE_SHARE * (double)row->interval->elapsed_ns &&
	       (main->kind == CULPRIT_TASK
			? strcmp(main->comm, row->task.comm) != 0
			: main->kind != CULPRIT_SELF && main->kind != CULPRIT_SHORT);
}

static int worst_first(const void *left, const void *right)
{
	const struct task_row *a = left, *b = right;
	int order = ORDER(is_held_up(b), is_held_up(a));

	if (!order)
		order = ORDER(b->waits.p99_ns, a->waits.p99_ns);
	if (!order)
		order = ORDER(b->waits.blamed_ns, a->waits.blamed_ns);
	return order ? order : ORDER(a->task.tid, b->task.tid);
}

struct task_rows victims_rank(const struct interval *interval)
{
	struct task_rows all = task_rows_by_process(interval);
	size_t kept = 0;

	for (size_t i = 0; i < all.count; i++)
		if (all.rows[i].waits.count || all.rows[i].waits.blamed_ns)
			all.rows[kept++] = all.rows[i];
	all.count = kept;
	ARRAY_SORT(all.rows, all.count, worst_first);
	return all;
}

bool victim_had_wait(const struct task_row *process, const struct worst_wait *wait)
{
	const struct task *thread =
		task_table_find(&process->interval->tasks, wait->thread.pid, wait->thread.tid);

	return thread && thread->pid == wait->thread.pid && task_row_includes(process, thread);
}
