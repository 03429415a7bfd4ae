/* SPDX-License-Identifier: MIT */
/*
 * Watching live processes: all their threads, and not their children. CPU time comes from
 * their CPU clocks, so there is a comparison even where perf gives nothing.
 */
#ifndef SCHEDTOP_COLLECT_COMPARE_PROBE_H
#define SCHEDTOP_COLLECT_COMPARE_PROBE_H

#include "base/error.h"
#include "model/sample/compare_sample.h"

struct compare_probe;

/* Refuses what is not different running processes. compare_probe_open() starts with it. */
int compare_check_pids(const int *pids, int count, struct error *error);

/* Pin first, if at all, or the CPUs where they ran may include those from before. */
struct compare_probe *compare_probe_open(const int *pids, int count, struct error *error);
/* The caller frees it. */
struct compare_sample *compare_probe_read(struct compare_probe *probe);
/* Takes NULL too. */
void compare_probe_close(struct compare_probe *probe);

#endif
