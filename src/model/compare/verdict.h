/* SPDX-License-Identifier: MIT */
/* Which side costs the machine less, in plain ASCII sentences that call the sides A and B. */
#ifndef SCHEDTOP_MODEL_COMPARE_VERDICT_H
#define SCHEDTOP_MODEL_COMPARE_VERDICT_H

#include "model/compare/comparison.h"
#include "model/sample/topology.h"

enum {
	NO_SIDE = -1,
	VERDICT_WARNINGS = 8,
	/* cutime counts in ticks, so less CPU time than this in children may be a rounding. */
	LEAST_CHILDREN_MS = 20
};

struct verdict {
	int less_cpu;	    /* SIDE_A, SIDE_B or NO_SIDE */
	struct value ratio; /* B's CPU time over A's */
	bool has_ci95;
	double ci95[2];
	bool cpu_bound;	    /* both are, so IPC and stalls say more than CPU time does */
	char sentence[512]; /* the answer */
	char caveat[256];   /* what the answer does not mean; may be empty */
	char warnings[VERDICT_WARNINGS][160]; /* what makes the comparison unfair */
	int nr_warnings;
	char missing[384]; /* what was not measured, and how to get it; may be empty */
};

/* @topology may be NULL, which loses the warnings about cores. */
void comparison_verdict(const struct comparison *comparison, const struct topology *topology,
			struct verdict *verdict);

#endif
