// SPDX-License-Identifier: MIT
/*
 * What the switch log of --exact adds to the polled tasks. The time from one switch to the next is
 * not the kernel's sum_exec_runtime: the two differ over wakeups, interrupts and stolen time. So a
 * thread keeps the run time that the poll read, and the log only says how to split it among CPUs.
 */
#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"
#include "model/interval/steps.h"

/* The log alone can name a thread that exited before the poll. */
static void name_exited_thread(struct task_table *table, const struct run_total *run)
{
	struct task *known = task_table_find(table, run->pid, run->tid);
	struct task *unnamed = task_table_exited_threads(table, run->pid);
	struct task task = {
		.pid = run->pid,
		.tid = run->tid,
		.short_lived = true,
		.state = 'X',
		.cpu = run->cpu,
		.counters = { [THREAD_RUN_NS] = run->run_ns,
			      [THREAD_TIMESLICES] = run->timeslices },
		.run_estimate = true,
	};

	if (known && !known->short_lived)
		return;
	if (known && known == unnamed && run->run_ns < LEAST_NAMED_RUN_NS)
		return;
	/* The process's CPU clock has the last word on what all its threads used. */
	if (unnamed) {
		task.counters[THREAD_RUN_NS] = MIN(run->run_ns, unnamed->counters[THREAD_RUN_NS]);
		task.cgroup = unnamed->cgroup;
		task.process = unnamed->process;
		task.process_lives = true;
		unnamed->counters[THREAD_RUN_NS] -= task.counters[THREAD_RUN_NS];
	}
	TEXT_COPY(task.comm, run->comm);
	task_table_add(table, &task);
}

/* For each task, the time that the log has for it on all CPUs; 0 if the poll knows better. */
static uint64_t *sum_logged_time(const struct task_table *table, const struct switch_log *log)
{
	uint64_t *logged_ns = xcalloc(table->nr_tasks, sizeof(*logged_ns));

	for (const struct run_total *run = log->runs; run < ARRAY_END(log->runs, log->nr_runs);
	     run++) {
		const struct task *task = task_table_find(table, run->pid, run->tid);

		if (task && (!log->lost || task->short_lived))
			logged_ns[task - table->tasks] += run->run_ns;
	}
	return logged_ns;
}

/* Naming its threads has left a row of exited threads with less time than the poll placed. */
static void drop_polled_placements(struct task_table *table, const uint64_t *logged_ns)
{
	struct placement *polled = table->placements;
	const size_t count = table->nr_placements;
	uint64_t *kept_ns = xcalloc(table->nr_tasks, sizeof(*kept_ns));

	table->placements = NULL;
	table->nr_placements = 0;
	map_free(&table->by_task_and_cpu);
	for (struct placement *place = polled; place < ARRAY_END(polled, count); place++) {
		const uint64_t run_ns = table->tasks[place->task].counters[THREAD_RUN_NS];

		if (logged_ns[place->task])
			continue;
		place->run_ns = MIN(place->run_ns, run_ns - kept_ns[place->task]);
		kept_ns[place->task] += place->run_ns;
		task_table_place(table, place);
	}
	free(kept_ns);
	free(polled);
}

static void split_run_times(struct task_table *table, const struct switch_log *log)
{
	uint64_t *logged_ns = sum_logged_time(table, log);

	drop_polled_placements(table, logged_ns);
	for (const struct run_total *run = log->runs; run < ARRAY_END(log->runs, log->nr_runs);
	     run++) {
		const struct task *task = task_table_find(table, run->pid, run->tid);
		const size_t at = task ? (size_t)(task - table->tasks) : 0;
		double share;

		if (!task || !logged_ns[at])
			continue;
		share = (double)run->run_ns / (double)logged_ns[at];
		task_table_place(
			table, &(struct placement){
				       at, run->cpu,
				       round_to_u64(share * (double)task->counters[THREAD_RUN_NS]),
				       task->short_lived ? log->lost > 0 : task->run_estimate });
	}
	free(logged_ns);
}

static void add_to_cpu_sums(const struct interval *interval, struct task_sums *all_sums,
			    const struct switch_log *log)
{
	const struct task_table *table = &interval->tasks;
	const bool complete = !log->lost && !interval->last->threads_unread;

	for (size_t i = 0; i < log->nr_runs; i++) {
		const struct cpu_interval *cpu = interval_cpu(interval, log->runs[i].cpu);

		if (!cpu)
			continue;
		all_sums->cpus[cpu - interval->cpus].recorded = complete;
		all_sums->cpus[cpu - interval->cpus].recorded_switches += log->runs[i].timeslices;
	}
	for (size_t i = 0; i < table->nr_placements; i++) {
		const struct placement *placement = &table->placements[i];
		const struct cpu_interval *cpu = interval_cpu(interval, placement->cpu);

		if (cpu && complete)
			all_sums->cpus[cpu - interval->cpus].recorded_ns += placement->run_ns;
		else if (cpu && table->tasks[placement->task].short_lived &&
			 !task_table_exited_threads(table, table->tasks[placement->task].pid))
			all_sums->cpus[cpu - interval->cpus].polled_ns += placement->run_ns;
	}
}

/* No poll has read the waits of a thread that exited, so the hooks' sum stands in. */
static void add_latency(struct task *task, const struct thread_latency *thread)
{
	latency_merge_into(&task->latency, &thread->latency);
	if (!task->short_lived)
		return;
	task->counters[THREAD_WAIT_NS] = task->latency->waits.sum_ns;
	task->present |= COUNTER_BIT(THREAD_WAIT_NS);
	if (task->exited_threads) {
		task->counters[THREAD_TIMESLICES] = task->latency->waits.count;
		task->present |= COUNTER_BIT(THREAD_TIMESLICES);
	} else if (thread->cgroup) {
		task->cgroup = thread->cgroup;
	}
}

/* The waits of a thread that the poll skipped are among its CPU's, but no task has them. */
static void add_timed_waits(struct interval *interval, const struct switch_log *log)
{
	const bool skipped = interval->last->threads_unread;
	uint64_t count = 0;

	for (const struct thread_latency *thread = log->threads;
	     thread < ARRAY_END(log->threads, log->nr_threads); thread++) {
		struct task *task = task_table_find(&interval->tasks, thread->pid, thread->tid);

		if (task && !(skipped && task->short_lived))
			add_latency(task, thread);
		count += thread->latency.waits.count;
	}
	machine_latency_merge(&interval->latency, &log->latency);
	interval->tallies[TALLY_TIMED_WAITS] =
		tally_of(count, interval->elapsed_ns, log->lost || skipped);
	interval->tallies[TALLY_HOOK_NS] = tally_of(log->hook_ns, interval->elapsed_ns, true);
}

static void add_machine_totals(struct interval *interval, const struct switch_log *log)
{
	uint64_t switches = 0;

	for (size_t i = 0; i < log->nr_runs; i++)
		switches += log->runs[i].timeslices;
	for (size_t i = 0; i < log->nr_moves; i++)
		interval_add_move(interval, &log->moves[i]);
	for (int i = 0; i < NR_WAIT_BUCKETS; i++)
		interval->waits[i] = log->waits[i];
	interval->tallies[TALLY_RECORDED_SWITCHES] =
		tally_of(switches, interval->elapsed_ns, log->lost > 0);
	interval->tallies[TALLY_LOST_RECORDS] = tally_of(log->lost, interval->elapsed_ns, false);
}

void interval_apply_switch_log(struct interval *interval, struct task_sums *all_sums)
{
	const struct switch_log *log = interval->last->switch_log;

	if (!log || interval->no_tasks || interval->last->sequence != interval->first->sequence + 1)
		return;
	/* A thread that the poll skipped is not dead: a later poll will bring its time. */
	for (size_t i = 0; !interval->last->threads_unread && i < log->nr_runs; i++)
		if (log->runs[i].tid)
			name_exited_thread(&interval->tasks, &log->runs[i]);
	split_run_times(&interval->tasks, log);
	add_to_cpu_sums(interval, all_sums, log);
	add_machine_totals(interval, log);
	if (log->timed_waits)
		add_timed_waits(interval, log);
}
