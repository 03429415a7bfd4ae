/* SPDX-License-Identifier: MIT */
/*
 * Waits for a CPU, added up. A wait runs from a wakeup, a fork or a preemption to the switch that
 * ends it, and belongs to the interval in which it ends.
 *
 * A struct latency has the waits of one thread, and adds up to those of a process or a group. A
 * struct machine_latency has what is known of all tasks together. Both add up over time, so a
 * sample's log (log.h) and an interval of any length hold the same two structures.
 */
#ifndef SCHEDTOP_MODEL_LATENCY_LATENCY_H
#define SCHEDTOP_MODEL_LATENCY_LATENCY_H

#include "base/map.h"
#include "model/latency/culprits.h"
#include "model/latency/histogram.h"

/* Without BPF the histogram is empty and the culprits are an estimate. Zero-initialise one. */
struct latency {
	struct histogram waits;
	struct culprits delayed_by;
};

/* @part may be NULL. */
void latency_merge(struct latency *total, const struct latency *part);
void latency_free(struct latency *latency);
/* Merge and free for a latency on the heap, which is NULL until something is merged into it. */
void latency_merge_into(struct latency **total, const struct latency *part);
void latency_delete(struct latency *latency);

/* If @partial, as when some of its waits are in a sum, marks all its figures as estimates. */
static inline void latency_mark(struct latency *latency, bool partial)
{
	latency->waits.partial = partial;
	latency->delayed_by.estimate |= partial;
}

/* What a row of a table shows of a latency. It owns no memory. */
struct wait_summary {
	uint64_t count;
	uint64_t sum_ns;
	uint64_t p50_ns;
	uint64_t p99_ns;
	uint64_t p999_ns;
	uint64_t max_ns;
	bool partial;
	struct culprit main_culprit; /* its wait_ns is 0 if there is none */
	uint64_t blamed_ns;	     /* on all culprits together */
	bool blame_estimate;
};

/* @latency may be NULL. */
struct wait_summary latency_summarize(const struct latency *latency);

enum {
	WORST_NAMED_CULPRITS = 8,
	WORST_CULPRITS = WORST_NAMED_CULPRITS + NR_CULPRIT_KINDS,
	STRIP_CELLS = 48
};

/* The names of the causes in JSON and recordings. They never change. */
extern const char *const wait_cause_keys[NR_WAIT_CAUSES];

struct named_thread {
	int pid;
	int tid;
	char comm[SHORT_COMM_SIZE];
};

/* One of the longest waits, with what began it and who ran meanwhile. */
struct worst_wait {
	struct named_thread thread;
	int cpu;	      /* the CPU that it got in the end */
	uint64_t realtime_ns; /* the end of the wait */
	uint64_t wait_ns;
	enum wait_cause cause;
	struct named_thread waker;		   /* for CAUSE_TASK and CAUSE_FORKED */
	struct culprit delayed_by[WORST_CULPRITS]; /* the largest first */
	size_t nr_culprits;
	bool estimate;
	/* The wait cut into equal cells. Each has the position in delayed_by of its culprit. */
	uint8_t strip[STRIP_CELLS];
};

/* The longest first. Zero-initialise one. */
struct worst_waits {
	struct worst_wait *items;
	size_t count;
};

/* Without a limit for each process, one that is always preempted would fill the list. */
struct worst_limits {
	size_t in_all;
	size_t per_process;
};

/* Whether worst_waits_add() would keep such a wait. */
bool worst_waits_would_keep(const struct worst_waits *list, struct worst_limits limits, int pid,
			    uint64_t wait_ns);
void worst_waits_add(struct worst_waits *list, struct worst_limits limits,
		     const struct worst_wait *wait);

static inline bool cause_has_waker(enum wait_cause cause)
{
	return cause == CAUSE_TASK || cause == CAUSE_FORKED;
}

struct cpu_latency {
	int cpu;
	uint64_t switches;
	struct histogram waits; /* those that ended on this CPU */
};

/* Migrations from one CPU to another. */
struct move {
	int from;
	int to;
	uint64_t count;
};

struct machine_latency {
	struct cpu_latency *cpus; /* every CPU that was followed, in order */
	size_t nr_cpus;
	/* The waits that began with a preemption: the only kind that perf's records can time. */
	struct histogram preempted;
	struct worst_waits worst;
	struct move *moves;
	size_t nr_moves;
	struct map moves_by_pair;
};

/* Finds the CPU's entry or adds an empty one. The pointer is good until the next call. */
struct cpu_latency *machine_latency_cpu(struct machine_latency *machine, int cpu);
void machine_latency_add_move(struct machine_latency *machine, struct move move);
void machine_latency_merge(struct machine_latency *total, const struct machine_latency *part);
void machine_latency_free(struct machine_latency *machine);

#endif
