/* SPDX-License-Identifier: MIT */
/* What the context switches added up to between one poll and the next, by BPF or by perf. */
#ifndef SCHEDTOP_MODEL_SAMPLE_SWITCH_LOG_H
#define SCHEDTOP_MODEL_SAMPLE_SWITCH_LOG_H

#include "base/util.h"
#include "model/latency/latency.h"

/* Bucket 0 is under 1 us; bucket N is from 2^(N-1) us, and the last has no end. */
enum {
	NR_WAIT_BUCKETS = 24
};

/* A thread that exited with less run time than this stays among its process's exited threads. */
#define LEAST_NAMED_RUN_NS NS_PER_MS
/* With a process's ID, this stands for all such threads together. */
enum {
	MERGED_TID = 0
};

/* One thread's time on one CPU. Every CPU that was watched has one for its idle task, pid 0. */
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

struct thread_latency {
	int pid;
	int tid;
	int parent_pid;	    /* 0 in a recording */
	const char *cgroup; /* interned; NULL if unknown */
	struct latency latency;
};

struct switch_log {
	uint64_t lost;			 /* events that did not fit a ring or a map */
	uint64_t waits[NR_WAIT_BUCKETS]; /* from being preempted to running again */
	struct run_total *runs;
	size_t nr_runs;
	struct move *moves;
	size_t nr_moves;

	/* The rest is from BPF alone. */
	bool timed_waits;
	uint64_t hook_ns; /* spent in the hooks, from a sample of their calls */
	struct thread_latency *threads;
	size_t nr_threads;
	struct machine_latency latency;
};

/* Both take NULL. */
void switch_log_free(struct switch_log *log);
size_t switch_log_bytes(const struct switch_log *log);

#endif
