/* SPDX-License-Identifier: MIT */
/* kernel.sched_schedstats, the one setting of the machine that schedtop changes, and only if asked.
 */
#ifndef SCHEDTOP_COLLECT_CONTROL_SYSCTL_H
#define SCHEDTOP_COLLECT_CONTROL_SYSCTL_H

#include <stdbool.h>

#include "base/error.h"

#define SCHEDSTATS_SYSCTL "/proc/sys/kernel/sched_schedstats"

/* If they are on already, that is someone else's doing, and not ours to undo. */
int schedstats_enable(struct error *error);
/* Turns them off again, if this process turned them on. */
void schedstats_restore(void);
bool schedstats_enabled_by_us(void);

#endif
