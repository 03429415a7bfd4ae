/* SPDX-License-Identifier: MIT */
/* How our namespaces make the times and IDs of system calls, perf, BPF and /proc differ. */
#ifndef SCHEDTOP_COLLECT_NAMESPACES_H
#define SCHEDTOP_COLLECT_NAMESPACES_H

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/* Our CLOCK_MONOTONIC minus the kernel's own, which stamps events whatever the time namespace. */
int64_t monotonic_offset_ns(void);

/* Whether /proc numbers tasks as our PID namespace does, and so as system calls and perf do. */
bool proc_has_our_pids(void);
/* For what would otherwise measure, pin or signal the wrong tasks. */
int require_our_pids(struct error *error);
bool proc_shows_kernel_threads(void);
/* Whether /proc numbers tasks as task_struct does, which is where BPF reads their IDs. */
bool proc_has_global_pids(void);

#endif
