/* SPDX-License-Identifier: MIT */
/* What perf's context-switch records added up to between one poll and the next. */
#ifndef SCHEDTOP_MODEL_SAMPLE_SWITCH_LOG_H
#define SCHEDTOP_MODEL_SAMPLE_SWITCH_LOG_H

#include <stddef.h>
#include <stdint.h>

/* Bucket 0 is under 1 us; bucket N is from 2^(N-1) us, and the last has no end. */
enum {
	NR_WAIT_BUCKETS = 24
};

/* One thread's time on one CPU. Every CPU that was watched has one for its idle task, tid 0. */
struct run_total {
	int pid;
	int tid;
	int cpu;
	char comm[16];
	uint64_t run_ns;
	uint64_t timeslices;
};

struct move {
	int from;
	int to;
	uint64_t count;
};

struct switch_log {
	uint64_t lost;			 /* records that did not fit the ring */
	uint64_t waits[NR_WAIT_BUCKETS]; /* from being preempted to running again */
	struct run_total *runs;
	size_t nr_runs;
	struct move *moves;
	size_t nr_moves;
};

void switch_log_free(struct switch_log *log);

#endif
