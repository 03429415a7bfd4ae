/* SPDX-License-Identifier: MIT */
/*
 * A side that is one process: all its threads, and not its children. CPU time comes from its CPU
 * clock, so there is a comparison even where perf gives nothing.
 */
#ifndef SCHEDTOP_COLLECT_COMPARE_PROCESS_H
#define SCHEDTOP_COLLECT_COMPARE_PROCESS_H

#include "base/error.h"
#include "collect/perf/pmu.h"

struct process_side;

/* Refuses what is not a running process. */
int process_side_check(int pid, struct error *error);
/* @leave_half of the free descriptors, for the sides that are opened later. */
struct process_side *process_side_open(int pid, const struct pmu_plan *plan, bool leave_half,
				       struct error *error);
/* The result is good until the next call. */
const struct compare_process *process_side_poll(struct process_side *target);
/* Takes NULL too. */
void process_side_close(struct process_side *target);

#endif
