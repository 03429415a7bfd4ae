/* SPDX-License-Identifier: MIT */
/* What one process, command or saved run cost, and the tables of figures about it. */
#ifndef SCHEDTOP_MODEL_COMPARE_SIDE_H
#define SCHEDTOP_MODEL_COMPARE_SIDE_H

#include "model/metrics/metric.h"
#include "model/sample/compare_sample.h"

enum compare_metric {
	COMPARE_CPUS_UTILIZED,
	COMPARE_GHZ,
	COMPARE_IPC,
	COMPARE_FRONTEND_STALL_PCT,
	COMPARE_BACKEND_STALL_PCT,
	COMPARE_EXECUTION_STALL_PCT,
	COMPARE_STALLS_PER_INSTRUCTION,
	COMPARE_RETIRING_SLOTS_PCT,
	COMPARE_BAD_SPEC_SLOTS_PCT,
	COMPARE_FRONTEND_SLOTS_PCT,
	COMPARE_BACKEND_SLOTS_PCT,
	COMPARE_BRANCH_MISS_PCT,
	COMPARE_CACHE_MISS_PCT,
	COMPARE_FAULT_RATE,
	COMPARE_SWITCH_RATE,
	COMPARE_VOLUNTARY_RATE,
	COMPARE_FORCED_RATE,
	COMPARE_MIGRATION_RATE,
	COMPARE_WAIT_PCT,
	NR_COMPARE_METRICS
};

enum {
	/* Retiring, bad speculation, front end and back end: in that order in both enums. */
	NR_SLOT_KINDS = 4,
	SIDE_NAME_SIZE = 256
};

struct compare_side {
	char name[SIDE_NAME_SIZE]; /* the comm, command or path, as it came: not safe to print */
	int pid;		   /* 0 unless live, as are the next three */
	int nr_threads;
	int nr_covered;
	bool exited;
	bool user_only;
	bool cut_short;		       /* a file of perf stat's text that lacks its last lines */
	int nr_runs;		       /* that the figures are the mean of; 0 if live or unknown */
	const struct cpumask *allowed; /* interned; NULL if unknown */
	const struct cpumask *ran;
	struct value elapsed_s; /* live, up to its exit, whose moment is an estimate */
	double children_ms;	/* CPU time of descendants that are not counted */
	/* Live, totals; otherwise, for one run. The two clocks are in milliseconds. */
	struct value counters[NR_COMPARE_COUNTERS];
	struct value coverage_pct[NR_COMPARE_COUNTERS]; /* of the CPU time, really counted */
	/* Part of the time was missed and is not made up for, so it enters no ratio. */
	bool lower_bound[NR_COMPARE_COUNTERS];
	/* What only a file states: perf's shares of slots, and relative standard errors or 0. */
	struct value stated_slots_pct[NR_SLOT_KINDS];
	double noise[NR_COMPARE_COUNTERS];
};

/* The subject of both is a struct compare_side. */
extern const struct metric compare_counters[NR_COMPARE_COUNTERS];
extern const struct metric compare_metrics[NR_COMPARE_METRICS];

/* Empties a side: every figure is missing for this reason. */
void compare_side_init(struct compare_side *side, enum reason why);

/* A metric before the division, so that it can be summed over time. */
struct fraction {
	struct value numerator;
	struct value denominator;
};

struct fraction compare_fraction(const struct compare_side *side, enum compare_metric metric);

#endif
