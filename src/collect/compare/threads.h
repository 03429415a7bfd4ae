/* SPDX-License-Identifier: MIT */
/*
 * What /proc counts only thread by thread, summed over one process. The sums are of changes, so
 * they do not fall when a thread exits; what it did since the last poll is lost.
 */
#ifndef SCHEDTOP_COLLECT_COMPARE_THREADS_H
#define SCHEDTOP_COLLECT_COMPARE_THREADS_H

#include "collect/perf/process_events.h"
#include "model/sample/thread.h"

/* Zero-initialise one. Several processes may add to it. */
struct thread_sums {
	uint64_t counters[NR_THREAD_COUNTERS];
	uint32_t present; /* the counters that this kernel has */
	bool timed;	  /* whether its run times and waits are other than 0 */
	struct cpumask ran;
};

/* Zero-initialise one. */
struct compare_threads {
	struct id_list tids;
	struct known_thread *known; /* one for each of those */
	uint64_t nr_polls;
};

/* The first poll only takes a baseline, unless @from_birth. */
void compare_threads_poll(struct compare_threads *threads, int pid, bool from_birth,
			  struct thread_sums *sums);
/* Adds the CPUs that any of them may use. */
void compare_threads_allowed(const struct compare_threads *threads, struct cpumask *allowed);
/* Sets the waits and switches among @counts, but for those that @events count. That may be NULL. */
void thread_sums_report(const struct thread_sums *sums, const struct compare_events *events,
			struct compare_count *counts);
void compare_threads_free(struct compare_threads *threads);

#endif
