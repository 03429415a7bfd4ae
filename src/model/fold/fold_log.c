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

struct latency_log *fold_log(const struct latency_log *log, const struct task_table *table,
			     const struct sums *sums)
{
	struct latency_log *folded = xcalloc(1, sizeof(*folded));

	*folded = (struct latency_log){ .timed = log->timed,
					.hook_ns = log->hook_ns,
					.lost = log->lost };
	machine_latency_merge(&folded->machine, &log->machine);
	for (const struct logged_thread *thread = log->threads;
	     thread < ARRAY_END(log->threads, log->nr_threads); thread++) {
		const struct owner owner = owner_of(table, sums, thread->id.pid, thread->id.tid);
		struct logged_thread *total = latency_log_thread(
			folded, (struct thread_id){ owner.pid, owner.tid,
						    owner.sum ? 0 : thread->id.start_ticks });

		logged_thread_add(total, thread);
		if (owner.sum)
			total->cgroup = owner.sum->cgroup;
	}
	for (size_t i = 0; i < folded->nr_threads; i++)
		culprits_trim(&folded->threads[i].latency.delayed_by, KEPT_CULPRITS);
	latency_log_seal(folded);
	return folded;
}
