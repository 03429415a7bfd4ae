/* SPDX-License-Identifier: MIT */
/*
 * Old runs against new ones. With several on each side the run is the unit, so whatever differs
 * from run to run, or from boot to boot, counts as noise. One run against one is tested against
 * the variation of their intervals, which cannot show that.
 *
 * The rows' 95% intervals hold all together: equal sides show no real change 19 times in 20.
 */
#ifndef SCHEDTOP_MODEL_DIFF_DIFF_H
#define SCHEDTOP_MODEL_DIFF_DIFF_H

#include "model/diff/figure.h"
#include "model/diff/profile.h"

/* In the order of the list. */
enum diff_verdict {
	DIFF_REAL,
	DIFF_UNTESTED,	   /* too few runs or intervals to know the noise */
	DIFF_INCONCLUSIVE, /* no change was shown, but a doubling or halving was not ruled out */
	DIFF_NOISE,
	DIFF_FEW, /* too few events to mean much */
	DIFF_SAME,
	DIFF_UNAVAILABLE,
	NR_DIFF_VERDICTS
};

extern const char *const diff_verdict_names[NR_DIFF_VERDICTS];

/* In the order in which they are shown. All but the counters are seconds, and always per run. */
enum diff_table_id {
	DIFF_COMMAND, /* empty unless every run holds a whole command */
	DIFF_WAITS,   /* empty unless some run timed its waits */
	DIFF_COUNTERS,
	NR_DIFF_TABLES
};

struct diff_row {
	enum diff_table_id table;
	struct short_string scope; /* of a counter, "all" for the CPUs' own or else a level */
	const char *name;
	const char *heading; /* for people */
	const char *help;
	double rounding; /* the share by which the ratio of the sides may be off; mostly 0 */
	struct diff_figure old, new;

	enum diff_basis basis;	 /* of all that follows */
	struct value change_pct; /* missing for a rise from zero */
	struct significance test;
	enum diff_verdict verdict;
	double weight; /* what the rows of one verdict are sorted by */
	size_t serial;
};

struct diff_table {
	struct diff_row *rows; /* of the counters, the largest real change first */
	size_t count;
};

struct diff_warning {
	char text[400];
};

/* The caller sets the first five members, zeroes the rest, and calls diff_make(). */
struct diff {
	const struct profile *old, *new; /* at least one run each */
	size_t nr_old, nr_new;
	enum diff_basis basis;

	struct diff_table tables[NR_DIFF_TABLES];
	struct diff_warning *warnings; /* what else could explain a change */
	size_t nr_warnings;
};

void diff_free(struct diff *diff);

static inline bool diff_is_of_two_runs(const struct diff *diff)
{
	return diff->nr_old == 1 && diff->nr_new == 1;
}

/* Why one side or the other lacks the figure. */
static inline enum reason diff_row_why(const struct diff_row *row)
{
	const enum reason old = row->old.means[row->basis].why;

	return old ? old : row->new.means[row->basis].why;
}

static inline bool diff_row_is_new(const struct diff_row *row)
{
	return value_or(row->old.means[row->basis], 1) == 0 &&
	       value_or(row->new.means[row->basis], 0) > 0;
}

#endif
