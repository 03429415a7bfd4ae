/* SPDX-License-Identifier: MIT */
/*
 * Two runs, set side by side as rates so that their lengths cancel. A profile is one run: its
 * totals, and how each figure varied from one interval to the next, which is its noise.
 */
#ifndef SCHEDTOP_MODEL_COMPARE_DIFF_H
#define SCHEDTOP_MODEL_COMPARE_DIFF_H

#include "model/compare/series.h"
#include "model/findings/finding_log.h"
#include "model/format.h"
#include "model/metrics/cpu_metrics.h"
#include "model/metrics/domain_metrics.h"

struct profile {
	char name[256];
	struct machine machine;
	struct interval window;
	struct finding_log findings;
	struct series cpu_series[NR_CPU_TALLIES];
	struct level_series {
		struct domain_interval level;
		struct series series[NR_DOMAIN_COUNTERS];
	} * levels;
	size_t nr_levels;
};

void profile_add(struct profile *profile, const struct interval *interval);
void profile_free(struct profile *profile);

/* A change is noise only if its 95% interval excludes a rise or a fall by this factor. */
#define DIFF_LARGE_FACTOR 2.0

/* In the order of the list. */
enum diff_verdict {
	DIFF_REAL,
	DIFF_UNTESTED,	   /* too few intervals to know the noise */
	DIFF_INCONCLUSIVE, /* no change was shown, but a large one was not ruled out */
	DIFF_NOISE,
	DIFF_FEW, /* too few events to mean much */
	DIFF_SAME,
	DIFF_UNAVAILABLE,
	NR_DIFF_VERDICTS
};

extern const char *const diff_verdict_names[NR_DIFF_VERDICTS];

struct diff_row {
	struct short_string scope; /* "all" for the CPUs' own counters, or a level */
	const char *name;
	const char *help;
	struct value old_per_s;
	struct value new_per_s;
	struct value change_pct; /* missing for a rise from zero */
	enum diff_verdict verdict;
	double weight; /* what the rows of one verdict are sorted by */
	size_t serial;
};

struct diff {
	const struct profile *old;
	const struct profile *new;
	struct diff_row *rows; /* the largest real change first */
	size_t nr_rows;
};

void diff_make(struct diff *diff, const struct profile *old, const struct profile *new);
void diff_free(struct diff *diff);

/* Why one run or the other lacks the figure. */
static inline enum reason diff_row_why(const struct diff_row *row)
{
	return row->old_per_s.why ? row->old_per_s.why : row->new_per_s.why;
}

bool diff_row_is_new(const struct diff_row *row);
/* "+80%", "new", "gone", "x12" */
struct short_string diff_row_change(const struct diff_row *row);

#endif
