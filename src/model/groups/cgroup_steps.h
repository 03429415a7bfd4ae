/* SPDX-License-Identifier: MIT */
/* The parts of interval_make() and interval_add() that deal with cgroups and processes' details. */
#ifndef SCHEDTOP_MODEL_GROUPS_CGROUP_STEPS_H
#define SCHEDTOP_MODEL_GROUPS_CGROUP_STEPS_H

#include "model/interval/interval.h"

/* The cgroups' own counters. They come before the tasks, which look at them. */
void interval_make_cgroups(struct interval *interval, const struct sample *from);
/* Comes last, since it may let go of what the window's tasks no longer point to. */
void interval_add_cgroups(struct interval *window, const struct interval *next);

#endif
