/* SPDX-License-Identifier: MIT */
/*
 * The waits for a CPU that the BPF hooks timed: those of a thread, which add up to those of a
 * process or group, and those of the machine. A wait belongs to the interval in which it ended.
 */
#ifndef SCHEDTOP_MODEL_LATENCY_LATENCY_H
#define SCHEDTOP_MODEL_LATENCY_LATENCY_H

#include "model/latency/histogram.h"
#include "model/latency/worst_waits.h"

/* Without BPF there are no waits, and the culprits are an estimate. Zeros are the empty one. */
struct latency {
	struct histogram waits;
	struct culprits delayed_by;
};

/* @part may be NULL. */
void latency_merge(struct latency *total, const struct latency *part);
void latency_free(struct latency *latency);
/* What its arrays hold. */
size_t latency_bytes(const struct latency *latency);
/* The same for a latency on the heap, which is NULL until something is added to it. */
void latency_merge_into(struct latency **total, const struct latency *part);
void latency_delete(struct latency *latency);

/* What a row of a table shows of a latency. It owns no memory. */
struct wait_summary {
	uint64_t count;
	uint64_t sum_ns;
	uint64_t p50_ns;
	uint64_t p99_ns;
	uint64_t p999_ns;
	uint64_t max_ns;
	struct culprit main_culprit; /* its wait_ns is 0 if there is none */
	uint64_t blamed_ns;	     /* on all culprits together */
	bool blame_estimate;
};

/* @latency may be NULL. */
struct wait_summary latency_summarize(const struct latency *latency);

struct cpu_waits {
	int cpu;
	struct histogram waits;
};

struct machine_latency {
	struct cpu_waits *cpus; /* by id; those that had a wait */
	size_t nr_cpus;
	struct worst_waits worst;
};

/* Finds the CPU's histogram or starts it. The pointer is good until the next call. */
struct histogram *machine_latency_cpu(struct machine_latency *machine, int cpu);
void machine_latency_merge(struct machine_latency *total, const struct machine_latency *part);
size_t machine_latency_bytes(const struct machine_latency *machine);
void machine_latency_free(struct machine_latency *machine);

#endif
