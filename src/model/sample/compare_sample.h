/* SPDX-License-Identifier: MIT */
/*
 * Two processes at one poll. Everything counts up from the moment of attaching, so any two samples
 * of a run can be subtracted.
 */
#ifndef SCHEDTOP_MODEL_SAMPLE_COMPARE_SAMPLE_H
#define SCHEDTOP_MODEL_SAMPLE_COMPARE_SAMPLE_H

#include <stddef.h>

#include "model/sample/perf_count.h"
#include "model/sample/thread.h"

enum {
	SIDE_A,
	SIDE_B,
	NR_SIDES
};

enum compare_counter {
	COMPARE_TASK_CLOCK,
	/* From here to COMPARE_RECOVERY_SLOTS, they take a PMU. */
	COMPARE_CYCLES,
	COMPARE_INSTRUCTIONS,
	COMPARE_FRONTEND_STALLS,
	COMPARE_BACKEND_STALLS,
	COMPARE_EXECUTION_STALLS,
	COMPARE_BRANCHES,
	COMPARE_BRANCH_MISSES,
	COMPARE_CACHE_REFERENCES,
	COMPARE_CACHE_MISSES,
	COMPARE_SLOTS,
	COMPARE_RETIRING_SLOTS,
	COMPARE_BAD_SPEC_SLOTS,
	COMPARE_FRONTEND_SLOTS,
	COMPARE_BACKEND_SLOTS,
	COMPARE_ISSUED_SLOTS,
	COMPARE_RECOVERY_SLOTS,
	COMPARE_FAULTS,
	COMPARE_SWITCHES,
	COMPARE_VOLUNTARY,
	COMPARE_FORCED,
	COMPARE_MIGRATIONS,
	COMPARE_WAIT,
	NR_COMPARE_COUNTERS
};

static inline bool compare_counter_is_hardware(enum compare_counter counter)
{
	return counter >= COMPARE_CYCLES && counter <= COMPARE_RECOVERY_SLOTS;
}

/*
 * One counter, summed over threads; the two clocks count nanoseconds. raw.enabled_ns is the CPU
 * time that should have been counted, and raw.running_ns the part that was.
 */
struct compare_count {
	struct perf_count raw;
	uint64_t scaled;    /* the sum of each descriptor's changes, each scaled by its own times */
	uint64_t scaled_ns; /* the part of raw.enabled_ns that @scaled stands for */
};

struct compare_process {
	int pid;
	char comm[COMM_SIZE];
	int nr_threads;
	int nr_covered;		       /* threads that perf counts; 0 if it counts none */
	bool user_only;		       /* the hardware counters leave out the kernel */
	bool exited;		       /* from then on, nothing here changes */
	bool tail_lost;		       /* it was gone before its last CPU time could be read */
	uint64_t alive_ns;	       /* from attaching to the last poll that found it alive */
	uint64_t tail_ns;	       /* the part of its task-clock that came after that poll */
	uint64_t children_ns;	       /* CPU time of its descendants, which no count includes */
	const struct cpumask *allowed; /* to any of its threads; interned, NULL if unknown */
	const struct cpumask *ran;     /* where polls have found it so far; likewise */
	struct compare_count counts[NR_COMPARE_COUNTERS];
};

struct compare_sample {
	struct compare_process sides[NR_SIDES];
};

/*
 * Adds one thread's change in one event. A hybrid machine has a reading for each type of core,
 * which runs only while the thread is on that type.
 */
void compare_count_add(struct compare_count *count, const struct perf_count *from,
		       const struct perf_count *to, size_t nr_pmus);
/* What it comes to, in the counter's raw unit; and the percentage that was really counted. */
struct value compare_count_value(const struct compare_count *count);
struct value compare_count_coverage(const struct compare_count *count);

#endif
