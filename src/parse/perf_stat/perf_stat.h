/* SPDX-License-Identifier: MIT */
/* The saved output of one run of perf stat: text, -x or -j, of any age and in any locale. */
#ifndef SCHEDTOP_PARSE_PERF_STAT_PERF_STAT_H
#define SCHEDTOP_PARSE_PERF_STAT_PERF_STAT_H

#include "model/compare/side.h"
#include "parse/scan.h"

#define PERF_STAT_LIMIT (16 * MIB)

/*
 * Fills all of @side but its name, and adds the file's other events to @counters. An error starts
 * "line N: " if one line is to blame.
 */
int parse_perf_stat(struct span text, struct compare_side *side, struct counter_table *counters,
		    struct error *error);

#endif
