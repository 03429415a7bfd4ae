/* SPDX-License-Identifier: MIT */
/* What, other than the programs themselves, could explain a difference between the sides. */
#ifndef SCHEDTOP_MODEL_COMPARE_FAIRNESS_H
#define SCHEDTOP_MODEL_COMPARE_FAIRNESS_H

#include "model/compare/comparison.h"
#include "model/sample/topology.h"

enum {
	MAX_COMPARE_WARNINGS = 16,
	/* cutime counts in ticks, so less CPU time than this in children may be a rounding. */
	LEAST_CHILDREN_MS = 20
};

struct compare_warnings {
	char texts[MAX_COMPARE_WARNINGS][320];
	int count;
};

void compare_warn(struct compare_warnings *warnings, const char *format, ...) PRINTF_LIKE(2, 3);

/* @topology may be NULL. */
void compare_check_fairness(const struct comparison *comparison, const struct topology *topology,
			    struct compare_warnings *warnings);
/* Looks for outliers and drift among the runs of one command. */
void compare_check_steadiness(const struct comparison *comparison, int side,
			      struct compare_warnings *warnings);
/* Whether children that are not counted used more CPU time than the side did. */
bool compare_children_do_the_work(const struct compare_side *side);

#endif
