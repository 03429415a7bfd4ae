/* SPDX-License-Identifier: MIT */
/* Tasks that wait beside spare CPUs for one reason: pinned, isolated or imbalanced. */
#ifndef SCHEDTOP_MODEL_FINDINGS_MISPLACED_H
#define SCHEDTOP_MODEL_FINDINGS_MISPLACED_H

#include "model/findings/rule_context.h"

struct misplaced {
	struct finding finding; /* all but its words */
	struct cpumask spare;
	struct cpumask allowed;
	double waiting;
	size_t nr_tasks;
};

/* Puts the crowd into words, and adds it to what was found. */
void misplaced_report(const struct misplaced *misplaced, struct rule_context *context);

#endif
