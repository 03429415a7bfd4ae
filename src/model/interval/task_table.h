/* SPDX-License-Identifier: MIT */
/*
 * The threads that ran or wanted to over some time, and the CPUs that they ran on. A placement is
 * one thread's time on one CPU. Both arrays only grow, so positions in them stay good.
 */
#ifndef SCHEDTOP_MODEL_INTERVAL_TASK_TABLE_H
#define SCHEDTOP_MODEL_INTERVAL_TASK_TABLE_H

#include "base/map.h"
#include "model/latency/latency.h"
#include "model/sample/thread.h"

struct task {
	int pid;
	int tid;
	uint64_t start_ticks;
	char comm[COMM_SIZE];
	bool born; /* since the poll before the first that saw it */
	/* Gone before a poll saw it. Only what the switch log has of it is known. */
	bool short_lived;
	/*
	 * All the run time of a living process that its exited threads took with them. The row has
	 * tid 0 and is short-lived; the rest of its description is the leader's.
	 */
	bool exited_threads;
	bool process_lives; /* of a short-lived thread that the switch log took out of that row */

	/* As last seen. */
	char state;
	int cpu;
	int policy;
	int priority;
	bool kernel;
	const struct cpumask *affinity;
	const char *cgroup;
	const struct process_info *process; /* NULL if unknown */

	uint64_t counters[NR_THREAD_COUNTERS];
	uint32_t present;
	uint32_t runnable_polls;
	bool run_estimate;
	bool wait_estimate;
	bool counts_estimate; /* all the other counters */
	/* The polls of this long before the interval skipped it. Its counts leave that time out. */
	uint64_t unread_ns;
	struct folded_threads folded; /* if the row is a sum of threads; the most at one time */
	uint32_t folded_polls;	      /* how many folded samples had a row for it */
	bool siblings_folded;
	bool was_frozen; /* as in struct thread */
	/* NULL if it has neither timed waits nor culprits. The table owns it; a copy borrows it. */
	struct latency *latency;
};

/* Whether the thread was born during the time that its table covers. */
static inline bool task_is_new(const struct task *task)
{
	return !task->exited_threads && (task->short_lived || task->born);
}

/* The name of its process, or else its own. */
static inline const char *task_process_name(const struct task *task)
{
	return task->process ? task->process->name : task->comm;
}

/* Its command line, if that was read, or else the name of its process. */
static inline const char *task_command(const struct task *task)
{
	return task->process && task->process->cmdline ? task->process->cmdline
						       : task_process_name(task);
}

/* One task's run time on one CPU. */
struct placement {
	size_t task;
	int cpu;
	uint64_t run_ns;
	bool estimate; /* the thread moved, and polling cannot say when */
};

struct task_table {
	struct task *tasks;
	size_t nr_tasks;
	struct placement *placements;
	size_t nr_placements;
	struct map by_tid;
	struct map by_task_and_cpu;
};

/*
 * Adds to the thread's counts and latency, or starts them; a reused ID starts afresh. Gives its
 * position.
 */
size_t task_table_add(struct task_table *table, const struct task *task);
void task_table_place(struct task_table *table, const struct placement *placement);

/* Adds the tasks of @part that pass @keep, which may be NULL, with their placements. */
typedef bool (*task_filter)(const struct task *task, const void *context);
void task_table_merge(struct task_table *table, const struct task_table *part, task_filter keep,
		      const void *context);
void task_table_filter(struct task_table *table, task_filter keep, const void *context);
void task_table_free(struct task_table *table);

/* The latest thread with this ID, or else the row for its process's exited threads; or NULL. */
struct task *task_table_find(const struct task_table *table, int pid, int tid);
/* The row for the exited threads of a process, or NULL. */
struct task *task_table_exited_threads(const struct task_table *table, int pid);

/* Adds up counts alone, whether of one thread over time or of a process's threads. */
void task_add_counts(struct task *total, const struct task *part);

#endif
