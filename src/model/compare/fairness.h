/* SPDX-License-Identifier: MIT */
/* What, other than the programs themselves, could explain a difference between the sides. */
#ifndef SCHEDTOP_MODEL_COMPARE_FAIRNESS_H
#define SCHEDTOP_MODEL_COMPARE_FAIRNESS_H

#include "model/compare/verdict.h"

/* Adds the verdict's warnings. @topology may be NULL. */
void compare_check_fairness(const struct comparison *comparison, const struct topology *topology,
			    struct verdict *verdict);

#endif
