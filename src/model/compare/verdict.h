/* SPDX-License-Identifier: MIT */
/* The answer of a comparison and what weakens it, in plain ASCII sentences. */
#ifndef SCHEDTOP_MODEL_COMPARE_VERDICT_H
#define SCHEDTOP_MODEL_COMPARE_VERDICT_H

#include "model/compare/table.h"
#include "model/sample/topology.h"

enum {
	NO_SIDE = -1,
	MAX_COMPARE_WARNINGS = 16
};

struct compare_warnings {
	char texts[MAX_COMPARE_WARNINGS][400];
	int count;
};

struct verdict {
	int less_cpu; /* A if it beats all others; else the best of those that beat A; or NO_SIDE */
	struct change changes[MAX_SIDES]; /* in CPU time, from B on */
	char sentence[1024];		  /* the answer */
	char caveat[384];		  /* what the answer does not mean; may be empty */
	struct compare_warnings warnings; /* what makes the comparison unfair */
	char missing[384]; /* what was not measured, and how to get it; may be empty */
};

/* @topology may be NULL, which loses the warnings about cores. */
void verdict_make(struct verdict *verdict, const struct compare_table *table,
		  const struct topology *topology);
void compare_find_warnings(const struct comparison *comparison, const struct topology *topology,
			   struct compare_warnings *warnings);

#endif
