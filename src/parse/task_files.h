/* SPDX-License-Identifier: MIT */
/* The files of /proc/PID/task/TID. Each parser fails on text that is not its file's. */
#ifndef SCHEDTOP_PARSE_TASK_FILES_H
#define SCHEDTOP_PARSE_TASK_FILES_H

#include "model/sample/thread.h"
#include "parse/scan.h"

/* What the stat file says of the whole process, if it is read as /proc/PID/stat. */
struct process_stat {
	int parent; /* 0 if it is outside our PID namespace */
	int process_group;
	int session;
	uint64_t minor_faults;
	uint64_t major_faults;
	uint64_t nr_threads;
	/* Of the children that it has waited for: cutime + cstime, and cminflt + cmajflt. */
	uint64_t reaped_ticks;
	uint64_t reaped_faults;
	bool ignores_sigchld; /* so the kernel reaps its children, and adds nothing to those two */
};

/* Fills the name, start time, policy, priority, and the present state and CPU. */
bool parse_task_stat(struct span text, struct thread *thread, struct process_stat *process);

/* Run time, wait and timeslices. */
bool parse_task_schedstat(struct span text, struct thread_state *state);
/* The counters after those, as far as the file has them; sets nr_counters. */
bool parse_task_sched(struct span text, struct thread_state *state);
/* The two switch counts, for kernels that have no sched file; sets nr_counters. */
bool parse_task_status(struct span text, struct thread_state *state);

/* From /etc/passwd, to name the owner of a task. */
bool parse_passwd(struct span text, uint32_t uid, struct span *name);

#endif
