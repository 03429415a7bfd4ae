/* SPDX-License-Identifier: MIT */
/* perf_event_open(2), with its many errors turned into reasons. */
#ifndef SCHEDTOP_COLLECT_PERF_PERF_H
#define SCHEDTOP_COLLECT_PERF_PERF_H

#include <linux/perf_event.h>

#include "model/sample/perf_count.h"

/*
 * Counts a thread (@cpu is -1), a CPU (@tid is -1), or a cgroup on one CPU (@tid is a descriptor of
 * the cgroup's directory). Returns a descriptor, or -1 with errno and *@why set. The size of @attr
 * is filled in here, and its exclude_guest is reversed if the PMU rejects the given value.
 */
int perf_open(struct perf_event_attr *attr, int tid, int cpu, int group, enum reason *why);

/* perf_read() works only on events whose read_format is exactly this. */
#define PERF_READ_TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)
struct perf_count perf_read(int fd);

#endif
