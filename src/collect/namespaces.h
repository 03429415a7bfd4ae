/* SPDX-License-Identifier: MIT */
/* How our namespaces make the times and IDs of system calls, perf, BPF and /proc differ. */
#ifndef SCHEDTOP_COLLECT_NAMESPACES_H
#define SCHEDTOP_COLLECT_NAMESPACES_H

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/*
 * How far our time namespace sets a clock, "monotonic" or "boottime", ahead of the kernel's own.
 * perf and BPF report times by the kernel's own.
 */
int64_t clock_offset_ns(const char *clock);

/* Whether /proc numbers tasks as our PID namespace does, and so as system calls and perf do. */
bool proc_has_our_pids(void);
/*
 * Fails unless proc_has_our_pids(). Call it before a PID from /proc is used to measure, pin or
 * signal a task, since it would otherwise name the wrong task.
 */
int require_our_pids(struct error *error);
bool proc_shows_kernel_threads(void);
/* Whether /proc numbers tasks as task_struct does, which is where BPF reads their IDs. */
bool proc_has_global_pids(void);

#endif
