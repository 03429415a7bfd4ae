/* SPDX-License-Identifier: MIT */
/* Hypervisors, and some CPUs, let an event open and run, and never advance it. */
#ifndef SCHEDTOP_MODEL_COMPARE_DEAD_COUNTERS_H
#define SCHEDTOP_MODEL_COMPARE_DEAD_COUNTERS_H

#include "model/compare/side.h"

/* Replaces with REASON_NEVER_COUNTS each 0 that a working counter could not have given. */
void compare_side_drop_dead_counters(struct compare_side *side);

#endif
