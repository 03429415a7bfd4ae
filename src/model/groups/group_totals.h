/* SPDX-License-Identifier: MIT */
/* The steps of groups_make() that add each task to its group, and to the groups above that. */
#ifndef SCHEDTOP_MODEL_GROUPS_GROUP_TOTALS_H
#define SCHEDTOP_MODEL_GROUPS_GROUP_TOTALS_H

#include "model/groups/groups.h"

/* Every group must come after its parent. */
void groups_add_up(struct groups *groups);
void groups_add_latency(struct groups *groups);

#endif
