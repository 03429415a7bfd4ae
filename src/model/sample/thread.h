/* SPDX-License-Identifier: MIT */
/* What /proc says about one thread. */
#ifndef SCHEDTOP_MODEL_SAMPLE_THREAD_H
#define SCHEDTOP_MODEL_SAMPLE_THREAD_H

#include <stdbool.h>
#include <stdint.h>

#include "base/cpumask.h"

/* Kernel threads' names run past the 15 bytes of other tasks. */
enum {
	COMM_SIZE = 64
};

/* In the order of a recording's rows. */
enum thread_counter {
	THREAD_RUN_NS,
	THREAD_WAIT_NS,
	THREAD_TIMESLICES,
	THREAD_VOLUNTARY,
	THREAD_FORCED,
	THREAD_MIGRATIONS,
	/* The rest count only while schedstats are on. */
	THREAD_WAKEUPS,
	THREAD_WAKEUPS_SYNC,
	THREAD_WAKEUPS_MIGRATE,
	THREAD_WAKEUPS_LOCAL,
	THREAD_WAKEUPS_REMOTE,
	THREAD_WAKEUPS_AFFINE,
	THREAD_FAILED_AFFINE,
	THREAD_FAILED_RUNNING,
	THREAD_FAILED_HOT,
	NR_THREAD_COUNTERS
};

/* A thread at one moment. */
struct thread_state {
	uint64_t counters[NR_THREAD_COUNTERS];
	uint8_t nr_counters; /* kernels differ in how far down the list they go */
	char state;	     /* 'R' is running or waiting to; 0 is not born yet */
	int cpu;
};

struct thread {
	int pid;
	int tid;
	uint64_t start_ticks; /* with the tid, names a thread for good */
	char comm[COMM_SIZE];
	int policy;   /* SCHED_OTHER and so on */
	int priority; /* the real-time priority, or else the nice value */
	bool kernel;
	const struct cpumask *affinity; /* interned; NULL if unknown */
	const char *cgroup;		/* interned; NULL if unknown */
	struct thread_state now;
	/* At the poll before, whose sample leaves out the threads that were asleep. */
	struct thread_state before;
};

const char *policy_name(int policy);
bool policy_is_realtime(int policy);

#endif
