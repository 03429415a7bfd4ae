/* SPDX-License-Identifier: MIT */
/*
 * The sides of a comparison at one poll. Everything counts up from the moment of attaching, so any
 * two samples of a run can be subtracted.
 */
#ifndef SCHEDTOP_MODEL_SAMPLE_COMPARE_SAMPLE_H
#define SCHEDTOP_MODEL_SAMPLE_COMPARE_SAMPLE_H

#include <stddef.h>

#include "model/latency/histogram.h"
#include "model/sample/compare_counters.h"
#include "model/sample/perf_count.h"
#include "model/sample/thread.h"

/* A is the baseline, which every other side is set against. */
enum {
	SIDE_A,
	SIDE_B,
	MAX_SIDES = 8,
	SIDE_NAME_SIZE = 256
};

/*
 * One counter, summed over threads; the two clocks count nanoseconds. raw.enabled_ns is the CPU
 * time that should have been counted, and raw.running_ns the part that was.
 */
struct compare_count {
	struct perf_count raw;
	uint64_t scaled;    /* the sum of each descriptor's changes, each scaled by its own times */
	uint64_t scaled_ns; /* the part of raw.enabled_ns that @scaled stands for */
};

/* The waits for a CPU that BPF timed. Unlike a struct histogram, it can be copied as it is. */
struct side_waits {
	enum reason why;
	bool incomplete; /* some events were lost */
	uint64_t counts[NR_BUCKETS];
	uint64_t sum_ns;
	uint64_t max_ns;
};

/* The times of the reference work, which shows how fast the machine is (collect/reference.h). */
enum reference_time {
	REFERENCE_COMPUTING,
	REFERENCE_MEMORY,
	REFERENCE_KERNEL,
	REFERENCE_ELAPSED, /* of all three; the others are CPU time */
	NR_REFERENCE_TIMES
};

/* One side up to a poll, or one run of a command. It is the only stored form of either. */
struct compare_process {
	char workload[SIDE_NAME_SIZE]; /* of a tree, cgroup or name, as it was spelt; else empty */
	int nr_processes;	       /* of those */
	int pid;		       /* for a cgroup or a name, of some first member */
	char comm[COMM_SIZE];
	int nr_threads;
	int nr_covered;		       /* threads that perf counts; 0 if it counts none */
	bool user_only;		       /* the hardware counters leave out the kernel */
	bool exited;		       /* from then on, nothing here changes */
	bool died;		       /* a tree's root has exited, even if others run on */
	bool left_running;	       /* a command ended, and some of its descendants did not */
	bool tail_lost;		       /* some process went before its last CPU time was read */
	uint64_t alive_ns;	       /* from attaching to the last poll that found it alive */
	uint64_t tail_ns;	       /* the part of its task-clock that came after that poll */
	uint64_t children_ns;	       /* CPU time of its descendants, which no count includes */
	const struct cpumask *allowed; /* to any of its threads; interned, NULL if unknown */
	const struct cpumask *ran;     /* where polls have found it so far; likewise */
	struct compare_count counts[MAX_COMPARE_COUNTERS];
	struct side_waits waits; /* since the poll before, as a maximum cannot be subtracted */
	uint64_t reference_ns[NR_REFERENCE_TIMES]; /* beside a run; 0 if it was not measured */
};

struct compare_sample {
	struct counter_table counters;
	int nr_sides;
	struct compare_process sides[];
};

/* Empties it. A counter that was added at run time is missing until something counts it. */
void compare_process_init(struct compare_process *process);
/* The caller frees it. */
struct compare_sample *compare_sample_new(int nr_sides);
/* 0 for NULL. */
size_t compare_sample_bytes(const struct compare_sample *sample);
bool compare_sample_all_exited(const struct compare_sample *sample);

/* For a count that is never scaled. It is a lower bound if @seen_ns falls short of @cpu_ns. */
void compare_count_set(struct compare_count *count, uint64_t events, uint64_t cpu_ns,
		       uint64_t seen_ns);
/*
 * Adds one thread's change in one event. A hybrid machine has a reading for each type of core,
 * which runs only while the thread is on that type.
 */
void compare_count_add(struct compare_count *count, const struct perf_count *from,
		       const struct perf_count *to, size_t nr_pmus);
struct compare_count compare_count_between(const struct compare_count *from,
					   const struct compare_count *to);
/* The sum is missing if any part is. */
void compare_count_join(struct compare_count *sum, const struct compare_count *part);
/* What it comes to, in the counter's raw unit; and the percentage that was really counted. */
struct value compare_count_value(const struct compare_count *count);
struct value compare_count_coverage(const struct compare_count *count);

void side_waits_add(struct side_waits *waits, const struct histogram *part);
/* A part that was not timed is left out, and makes the sum incomplete. */
void side_waits_join(struct side_waits *sum, const struct side_waits *part);
/* The histogram is good for as long as @room. */
struct histogram side_waits_histogram(const struct side_waits *waits,
				      struct bucket_count room[NR_BUCKETS]);

#endif
