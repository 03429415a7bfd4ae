/* SPDX-License-Identifier: MIT */
/*
 * B against A: two live processes, two commands run in turn, or two saved runs. It is plain data,
 * of some 50 KiB. Zero-initialise one, then add intervals or runs.
 */
#ifndef SCHEDTOP_MODEL_COMPARE_COMPARISON_H
#define SCHEDTOP_MODEL_COMPARE_COMPARISON_H

#include "model/compare/series.h"
#include "model/compare/side.h"

enum comparison_kind {
	COMPARISON_LIVE, /* compared by rate */
	COMPARISON_RUNS, /* by total, as are files */
	COMPARISON_FILES,
};

struct comparison {
	enum comparison_kind kind;
	uint64_t shared_ns; /* live: the time that both ran, which every change is for */
	uint64_t nr_terms;  /* intervals or pairs of runs; 0 for files */
	struct compare_side sides[NR_SIDES]; /* meaningless until something has been added */

	/* The rest is working state. Live series end when either process does. */
	struct compare_history {
		struct compare_count sums[NR_COMPARE_COUNTERS];
		uint64_t elapsed_ns;
		uint64_t tail_ns; /* how long it is thought to have lived after its last poll */
		struct series counters[NR_COMPARE_COUNTERS];
		struct series metrics[NR_COMPARE_METRICS];
	} histories[NR_SIDES];
};

/* For one interval's own figures, as a history wants, add just it to an empty comparison. */
void comparison_add_interval(struct comparison *comparison, const struct compare_sample *from,
			     const struct compare_sample *to, uint64_t elapsed_ns);
/* One run of each command, from start to end; alive_ns is how long it took. */
void comparison_add_runs(struct comparison *comparison, const struct compare_sample *runs);

enum change_finding {
	CHANGE_UNKNOWN,	    /* one side lacks the figure */
	CHANGE_LOWER_BOUND, /* one side has only a lower bound of it */
	CHANGE_BOTH_ZERO,
	CHANGE_TOO_EARLY, /* live, with too few intervals for an error bar */
	CHANGE_UNCLEAR,	  /* under 1%, or within the noise */
	CHANGE_UNTESTED,  /* 1% or more, between runs whose noise is unknown */
	CHANGE_CLEAR,
};

struct change {
	enum change_finding finding;
	struct value
		ratio; /* B over A. Missing if A's is 0, though the change may still be clear */
	bool has_ci95;
	double ci95[2];
};

/* Live counters are compared by their rates. */
struct change comparison_counter_change(const struct comparison *comparison,
					enum compare_counter counter);
struct change comparison_metric_change(const struct comparison *comparison,
				       enum compare_metric metric);

#endif
