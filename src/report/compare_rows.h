/* SPDX-License-Identifier: MIT */
/* The rows of a comparison's table, in the order that people read them. */
#ifndef SCHEDTOP_REPORT_COMPARE_ROWS_H
#define SCHEDTOP_REPORT_COMPARE_ROWS_H

#include "model/compare/verdict.h"
#include "report/phrases.h"

#define WHOLE_COVERAGE_PCT 99.5

struct compare_row {
	const char *heading;
	const char *help;
	enum unit unit;
	bool brief; /* a time of microseconds, which perf's six decimals of a second would hide */
	struct value values[MAX_SIDES];
	bool lower_bound[MAX_SIDES];
	struct change changes[MAX_SIDES]; /* from B on */
	double coverage_pct;		  /* the least of any side; 100 unless it was multiplexed */
};

struct compare_rows {
	struct compare_row rows[MAX_COMPARE_COUNTERS + NR_COMPARE_METRICS + 1];
	size_t count;
};

/* Rows that no side has are left out, but for cycles and the events that were asked for. */
void compare_rows_make(struct compare_rows *rows, const struct comparison *comparison,
		       const struct verdict *verdict, bool every_counter);

/* Whether every side has 0, or lacks it for the same reason, so that one line says it all. */
bool compare_row_is_blank(const struct compare_row *row, int nr_sides);
/* ">3" for a lower bound. */
struct short_string compare_row_cell(const struct compare_row *row, int side, bool precise);
/* What the marks in the rows mean, and which time their changes are for. May be empty. */
struct sentence compare_rows_legend(const struct comparison *comparison);

#endif
