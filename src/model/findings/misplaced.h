/* SPDX-License-Identifier: MIT */
/* Tasks that wait beside spare CPUs for one reason: pinned, isolated or imbalanced. */
#ifndef SCHEDTOP_MODEL_FINDINGS_MISPLACED_H
#define SCHEDTOP_MODEL_FINDINGS_MISPLACED_H

#include "model/findings/rule_context.h"

struct crowd {
	struct finding finding; /* all but its words */
	struct cpuset spare;
	struct cpuset allowed;
	double waiting;
	size_t nr_tasks;
};

/* Puts the crowd into words, and adds it to what was found. */
void crowd_report(const struct crowd *crowd, struct inquiry *inquiry);

#endif
