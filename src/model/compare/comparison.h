/* SPDX-License-Identifier: MIT */
/*
 * Up to eight sides, each set against the first: live workloads, commands run in turn, or saved
 * runs. It holds their totals so far, and the series that the error bars come from.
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

enum {
	RECENT_RUNS = 256
};

/* Live series end when any side does, so that all cover the same time. */
struct compare_history {
	struct compare_count sums[MAX_COMPARE_COUNTERS];
	struct side_waits waits;
	uint64_t elapsed_ns;
	uint64_t tail_ns; /* how long it is thought to have lived after its last poll */
	struct series counters[MAX_COMPARE_COUNTERS];
	struct series metrics[NR_COMPARE_METRICS];
	struct series elapsed; /* of runs */
	/* Rings of the last runs' times, in seconds, to find outliers and drift in. */
	float recent_cpu_s[RECENT_RUNS];
	float recent_elapsed_s[RECENT_RUNS];
};

/* One block of memory, for free(). */
struct comparison {
	enum comparison_kind kind;
	int nr_sides;
	bool any_exited;
	uint64_t shared_ns; /* live: the time that all ran, which every change is for */
	struct compare_side sides[MAX_SIDES];
	struct compare_history histories[];
};

struct comparison *comparison_new(enum comparison_kind kind, int nr_sides);
/* One without sides, for comparison_add_side(). */
struct comparison *comparison_new_empty(enum comparison_kind kind);
/* Gives the new side's number, or -1 if there are MAX_SIDES already. */
int comparison_add_side(struct comparison *comparison, const char *name, int session);
/* NULL for NULL. */
struct comparison *comparison_copy(const struct comparison *comparison);

/* For one interval's own figures, as a history wants, add just it to an empty comparison. */
void comparison_add_interval(struct comparison *comparison, const struct compare_sample *from,
			     const struct compare_sample *to, uint64_t elapsed_ns);
/* One run of a command, from start to end; alive_ns is how long it took. */
void comparison_add_run(struct comparison *comparison, int index,
			const struct compare_process *run);

static inline char side_letter(int side)
{
	return (char)('A' + side);
}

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
	struct value ratio; /* over A's. Missing if that is 0, though the change may be clear */
	bool tested;	    /* the noise of both is known */
	bool has_ci95;
	double ci95[2]; /* the intervals of all the sides hold together 95% of the time */
};

/* @figure is a row of side.h's tables. Live counters go by their rates. */
struct change comparison_change(const struct comparison *comparison, int side,
				const struct metric *figure);
/* For a figure that rests on a few events, however many runs there are; else NULL. */
const char *comparison_why_no_interval(const struct comparison *comparison, int side,
				       const struct metric *figure);
/* The half-width of the widest interval of a ratio of @figure, in percent; INFINITY if one has
 * none. */
double comparison_margin_pct(const struct comparison *comparison, const struct metric *figure);
/* Whether that is @pct or less, after enough runs or intervals for it not to be luck. */
bool comparison_is_precise(const struct comparison *comparison, const struct metric *figure,
			   double pct);

#endif
