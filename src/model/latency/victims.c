// SPDX-License-Identifier: MIT
#include "model/latency/victims.h"

#include <string.h>

#include "base/memory.h"

/* How much of the elapsed time the main culprit must have taken. */
#define NOTICEABLE_SHARE 0.01
#define SEVERE_SHARE 0.25

/* With fewer waits than this, the p99 is only one unlucky wait. */
enum {
	LEAST_WAITS_OF_A_TAIL = 20
};

enum harm {
	HARM_NONE,
	HARM_SLIGHT,
	HARM_CLEAR
};

static bool is_outside_cause(const struct task_row *row, const struct culprit *culprit)
{
	if (culprit->kind == CULPRIT_TASK)
		return strcmp(culprit->comm, row->task.comm) != 0;
	return culprit->kind != CULPRIT_SELF && culprit->kind != CULPRIT_SHORT;
}

static enum harm harm_to(const struct task_row *row)
{
	const struct culprit *main = &row->waits.main_culprit;
	const double lost_ns = (double)main->wait_ns;
	const double elapsed_ns = (double)row->interval->elapsed_ns;

	if (!is_outside_cause(row, main) || lost_ns < NOTICEABLE_SHARE * elapsed_ns)
		return HARM_NONE;
	if (lost_ns >= SEVERE_SHARE * elapsed_ns ||
	    (!row->task.kernel && row->waits.count >= LEAST_WAITS_OF_A_TAIL))
		return HARM_CLEAR;
	return HARM_SLIGHT;
}

static int worst_first(const void *left, const void *right)
{
	const struct task_row *a = left, *b = right;
	int order = ORDER(harm_to(b), harm_to(a));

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

const struct group *victim_program(const struct groups *programs, const struct task_row *row)
{
	const struct group *program = groups_find_task(programs, &row->task);

	return program && program->nr_processes > 1 ? program : NULL;
}

struct task_rows victims_rank_programs(const struct groups *programs)
{
	struct task_rows all = victims_rank(programs->interval);
	struct map listed = { 0 };
	size_t kept = 0;

	for (size_t i = 0; i < all.count; i++) {
		const struct group *program = victim_program(programs, &all.rows[i]);

		if (program && !map_add(&listed, program->key))
			continue;
		if (program)
			all.rows[i].waits = program->waits;
		all.rows[kept++] = all.rows[i];
	}
	all.count = kept;
	map_free(&listed);
	ARRAY_SORT(all.rows, all.count, worst_first);
	return all;
}

bool victim_had_wait(const struct task_row *process, const struct worst_wait *wait)
{
	const struct task *thread =
		task_table_find(&process->interval->tasks, wait->thread.pid, wait->thread.tid);

	return thread && thread->pid == wait->thread.pid && task_row_includes(process, thread);
}
