/* SPDX-License-Identifier: MIT */
/* How our namespaces make the times and IDs of perf and BPF differ from those that we poll. */
#ifndef SCHEDTOP_COLLECT_SWITCHES_NAMESPACES_H
#define SCHEDTOP_COLLECT_SWITCHES_NAMESPACES_H

#include <stdbool.h>
#include <stdint.h>

/* Our CLOCK_MONOTONIC minus the kernel's own, which stamps events whatever the time namespace. */
int64_t monotonic_offset_ns(void);

/* Whether /proc numbers tasks as our PID namespace does, and so as perf's records do. */
bool proc_has_our_pids(void);
/* Whether /proc numbers tasks as task_struct does, which is where BPF reads their IDs. */
bool proc_has_global_pids(void);

#endif
