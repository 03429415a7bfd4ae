/* SPDX-License-Identifier: MIT */
/*
 * A side that is a tree, a cgroup or a name, whose members come and go.
 *
 *   side    CPU time                              perf events
 *   tree    members' CPU clocks and their cutime  on the first members, and inherited by the rest
 *   cgroup  the cgroup's own usage                the cgroup's, on each CPU; or else as for a name
 *   name    members' CPU clocks                   on each member, from the poll that finds it
 */
#ifndef SCHEDTOP_COLLECT_COMPARE_GROUP_H
#define SCHEDTOP_COLLECT_COMPARE_GROUP_H

#include "collect/compare/waits.h"
#include "collect/kfile.h"
#include "collect/perf/pmu.h"
#include "model/groups/workload.h"

struct group_side;

/* Finds the members, and counts nothing yet. */
struct group_side *group_side_open(const struct workload *workload, struct error *error);
/* @leave_half of the free descriptors, for the sides that start later. */
void group_side_start(struct group_side *group, const struct pmu_plan *plan, bool leave_half);
/* The result is good until the next call. */
const struct compare_process *group_side_poll(struct group_side *group);
/* Of those that were members at the last poll or the one before. */
struct side_waits group_side_waits(const struct group_side *group, const struct switch_log *log);
/* Takes NULL too. */
void group_side_close(struct group_side *group);

/* The workload, with a cgroup's whole path; and its processes at the last poll, ascending. */
const struct workload *group_side_workload(const struct group_side *group);
const struct id_list *group_side_pids(const struct group_side *group);

#endif
