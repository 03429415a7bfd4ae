/* SPDX-License-Identifier: MIT */
/* One thread as it was last read, and reading it again. */
#ifndef SCHEDTOP_COLLECT_PROC_THREAD_FILES_H
#define SCHEDTOP_COLLECT_PROC_THREAD_FILES_H

#include "collect/bpf/task_iterator.h"
#include "collect/kfile.h"
#include "model/sample/thread.h"

struct known_thread {
	int tid;
	bool seen; /* it has been read at least once */
	uint64_t start_ticks;
	uint64_t read_at; /* these three are numbers of polls */
	uint64_t active_at;
	uint64_t cgroup_read_at;
	uint64_t unread_since_ns; /* the last poll to get to it, if later ones did not; else 0 */
	char comm[16];
	const char *cgroup;
	struct intern_set held; /* the cgroup's path */
	const struct cpumask *affinity;
	uint64_t settings; /* the iterator's hash of those two, when they were read; or 0 */
	struct thread_state state;
	struct kfile schedstat;
	struct kfile stat;
	struct kfile sched;
};

enum thread_news {
	THREAD_GONE,
	THREAD_QUIET,
	THREAD_ACTIVE
};

enum read_condition {
	IF_IT_RAN,   /* or was runnable when last seen */
	IF_RUNNABLE, /* and not otherwise: it may have woken without getting to run */
	IF_EITHER,
	IN_ANY_CASE
};

struct thread_query {
	int pid;
	uint64_t poll;
	enum read_condition condition;
	bool many_active; /* so those that hardly ran go without their switch counts */
	const struct task_iterator *iterator; /* NULL unless it has been read in this poll */
	int directory;			      /* /proc/PID/task, if it is open; else 0 */
	bool own_ids;			      /* /proc numbers tasks as our system calls do */
	/* A thread first seen that started before this was missed, not newly born. */
	uint64_t newborn_ticks;
};

/* For an active thread, fills @thread and says how many threads its process has. */
enum thread_news thread_read(struct known_thread *known, const struct thread_query *query,
			     struct thread *thread, uint64_t *nr_siblings);
void thread_close_files(struct known_thread *known);
void thread_forget(struct known_thread *known);

#endif
