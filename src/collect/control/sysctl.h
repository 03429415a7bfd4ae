/* SPDX-License-Identifier: MIT */
/* kernel.sched_schedstats: the one sysctl that schedtop changes, and only if asked. */
#ifndef SCHEDTOP_COLLECT_CONTROL_SYSCTL_H
#define SCHEDTOP_COLLECT_CONTROL_SYSCTL_H

#include <stdbool.h>

#include "base/error.h"

#define SCHEDSTATS_SYSCTL "/proc/sys/kernel/sched_schedstats"

/* Turns schedstats on. If something other than schedtop already has, they stay on at the end. */
int schedstats_enable(struct error *error);
/* Turns schedstats off again, unless another schedtop that enabled them is still running. */
void schedstats_restore(void);
bool schedstats_enabled_by_us(void);

#endif
