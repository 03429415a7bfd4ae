/* SPDX-License-Identifier: MIT */
/*
 * The threads of one process, read as seldom as is safe.
 *
 * A process's CPU clock is the run time of its living threads plus that of its dead ones. If the
 * clock stands still, no thread ran. If it moves, the threads that were active lately are read
 * first; when they account for the move to the nanosecond, the rest did not run either.
 */
#ifndef SCHEDTOP_COLLECT_PROC_PROCESS_SCAN_H
#define SCHEDTOP_COLLECT_PROC_PROCESS_SCAN_H

#include <time.h>

#include "collect/proc/thread_files.h"
#include "model/sample/sample.h"

struct known_process {
	int pid;
	bool has_runnable;
	uint64_t clock_ns;
	uint64_t dead_ns;	      /* the part of the clock that is no living thread's */
	struct known_thread *threads; /* by tid */
	size_t nr_threads;
};

/* One poll, as it goes from process to process. */
struct scan {
	struct thread_query query;
	bool trust_clocks;
	struct sample *sample; /* gets the active threads */
	struct id_list tids;
	uint64_t exits;
};

/* Whether there is such a process, even one that /proc hides. A thread has no such clock. */
bool process_has_clock(int pid);

/* Returns false once the process has no threads left. IF_IT_RAN needs clocks that are trusted. */
bool process_scan(struct known_process *process, struct scan *scan, enum read_condition condition);
/* After the scan, gives one more of its threads, whether or not that has run. */
void process_add_thread(struct known_process *process, struct scan *scan, int tid);
/* Closes the files of threads that have been quiet for a while. */
void process_close_idle_files(struct known_process *process, uint64_t poll);
void process_forget(struct known_process *process);

const struct known_thread *process_thread(const struct known_process *process, int tid);

#endif
