/* SPDX-License-Identifier: MIT */
/*
 * What /proc counts only thread by thread, summed over one process. The sums are of changes, so
 * they do not fall when a thread exits; what it did since the last poll is lost.
 */
#ifndef SCHEDTOP_COLLECT_COMPARE_THREADS_H
#define SCHEDTOP_COLLECT_COMPARE_THREADS_H

#include "collect/kfile.h"
#include "model/sample/thread.h"

/* Zero-initialise all but the pid. */
struct compare_threads {
	int pid;
	struct id_list tids;
	struct watched_thread *threads; /* one for each of those */
	uint64_t sums[THREAD_MIGRATIONS + 1];
	uint32_t present; /* the sums that this kernel has */
	bool timed;	  /* whether it gives run time and wait */
	struct cpumask ran;
};

void compare_threads_poll(struct compare_threads *threads);
/* Interned; NULL if no thread is left to ask. */
const struct cpumask *compare_threads_allowed(const struct compare_threads *threads);
void compare_threads_free(struct compare_threads *threads);

#endif
