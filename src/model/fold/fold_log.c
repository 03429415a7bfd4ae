// SPDX-License-Identifier: MIT
#include "model/fold/fold_log.h"

#include "base/memory.h"

enum {
	KEPT_CULPRITS = 4
};

struct owner {
	int pid, tid;
	const struct thread *sum; /* NULL unless it is one */
};

/* What no task owns, as when the poll skipped the thread, still counts for its CPU. */
static struct owner owner_of(const struct task_table *table, const struct sums *sums, int pid,
			     int tid)
{
	const struct task *task = pid ? task_table_find(table, pid, tid) : NULL;
	const struct thread *sum;

	if (!task)
		return (struct owner){ pid ? FIRST_FOLDED_ID : 0, MERGED_TID, NULL };
	if (sums->entry_of_task[task - table->tasks] == TASK_WAS_KEPT)
		return (struct owner){ task->pid, task->tid, NULL };
	sum = &sums->entries[sums->entry_of_task[task - table->tasks]];
	return (struct owner){ sum->pid, sum->tid, sum };
}

static uint64_t key_of(struct owner owner, int cpu)
{
	return map_hash((const int[]){ owner.pid, owner.tid, cpu }, 3 * sizeof(int));
}

static void fold_runs(struct switch_log *folded, const struct switch_log *log,
		      const struct task_table *table, const struct sums *sums)
{
	struct map places = { 0 };

	for (const struct run_total *run = log->runs; run < ARRAY_END(log->runs, log->nr_runs);
	     run++) {
		const struct owner owner = owner_of(table, sums, run->pid, run->tid);
		struct run_total *total;
		size_t at;

		if (map_get(&places, key_of(owner, run->cpu), &at)) {
			folded->runs[at].run_ns += run->run_ns;
			folded->runs[at].timeslices += run->timeslices;
			continue;
		}
		map_set(&places, key_of(owner, run->cpu), folded->nr_runs);
		total = ARRAY_APPEND(folded->runs, folded->nr_runs);
		*total = *run;
		total->pid = owner.pid;
		total->tid = owner.tid;
	}
	map_free(&places);
}

static void fold_latencies(struct switch_log *folded, const struct switch_log *log,
			   const struct task_table *table, const struct sums *sums)
{
	struct map places = { 0 };

	for (const struct thread_latency *thread = log->threads;
	     thread < ARRAY_END(log->threads, log->nr_threads); thread++) {
		const struct owner owner = owner_of(table, sums, thread->pid, thread->tid);
		size_t at = folded->nr_threads;

		if (!map_get(&places, key_of(owner, 0), &at)) {
			map_set(&places, key_of(owner, 0), at);
			*ARRAY_APPEND(folded->threads, folded->nr_threads) =
				(struct thread_latency){ .pid = owner.pid,
							 .tid = owner.tid,
							 .cgroup = owner.sum ? owner.sum->cgroup
									     : thread->cgroup };
		}
		latency_merge(&folded->threads[at].latency, &thread->latency);
	}
	for (size_t i = 0; i < folded->nr_threads; i++)
		culprits_trim(&folded->threads[i].latency.delayed_by, KEPT_CULPRITS);
	map_free(&places);
}

struct switch_log *fold_log(const struct switch_log *log, const struct task_table *table,
			    const struct sums *sums)
{
	struct switch_log *folded = xmemdup(log, 1, sizeof(*log));

	folded->runs = NULL;
	folded->threads = NULL;
	folded->nr_runs = folded->nr_threads = 0;
	folded->moves = xmemdup(log->moves, log->nr_moves, sizeof(*log->moves));
	folded->latency = (struct machine_latency){ 0 };
	machine_latency_merge(&folded->latency, &log->latency);
	fold_runs(folded, log, table, sums);
	fold_latencies(folded, log, table, sums);
	return folded;
}
