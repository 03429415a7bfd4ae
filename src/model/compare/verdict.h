/* SPDX-License-Identifier: MIT */
/* Which side costs the machine less, in plain ASCII sentences that call the sides A, B, C. */
#ifndef SCHEDTOP_MODEL_COMPARE_VERDICT_H
#define SCHEDTOP_MODEL_COMPARE_VERDICT_H

#include "model/compare/fairness.h"

enum {
	NO_SIDE = -1
};

struct verdict {
	int less_cpu; /* A if it beats all others; else the best of those that beat A; or NO_SIDE */
	struct change changes[MAX_SIDES]; /* in CPU time, from B on */
	bool cpu_bound;	     /* all are, so IPC and stalls say more than CPU time does */
	char sentence[1024]; /* the answer */
	char caveat[384];    /* what the answer does not mean; may be empty */
	struct compare_warnings warnings; /* what makes the comparison unfair */
	char missing[384]; /* what was not measured, and how to get it; may be empty */
};

/* What the verdict goes by. */
const struct metric *verdict_figure(const struct comparison *comparison);
/* @topology may be NULL, which loses the warnings about cores. */
void comparison_verdict(const struct comparison *comparison, const struct topology *topology,
			struct verdict *verdict);

#endif
