/* SPDX-License-Identifier: MIT */
/* The four top-down shares of slots, which perf often prints without the counts behind them. */
#ifndef SCHEDTOP_PARSE_PERF_STAT_TOPDOWN_H
#define SCHEDTOP_PARSE_PERF_STAT_TOPDOWN_H

#include "model/compare/side.h"
#include "parse/scan.h"

struct topdown {
	double pct[NR_SLOT_KINDS];
	int times_stated[NR_SLOT_KINDS];
	struct span headings; /* of perf stat --topdown's table, once they have been seen */
};

/* Passes over any other metric, and a @number such as "nan". */
void topdown_add(struct topdown *topdown, struct span name, struct span number);
/* Takes every line of text, and picks out the table's headings and rows. */
void topdown_read_table(struct topdown *topdown, struct span line);
/* A share that was stated more than once, as for each core, is left out. */
void topdown_finish(const struct topdown *topdown, struct compare_side *side);

#endif
