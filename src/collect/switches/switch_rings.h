/* SPDX-License-Identifier: MIT */
/* perf's context-switch records, a ring for each CPU: the source of --exact. */
#ifndef SCHEDTOP_COLLECT_SWITCHES_SWITCH_RINGS_H
#define SCHEDTOP_COLLECT_SWITCHES_SWITCH_RINGS_H

#include "base/error.h"
#include "collect/switches/switch_tracker.h"

struct switch_rings;

/* Fails, saying which permission is needed, unless every CPU of the sample can be watched. */
struct switch_rings *switch_rings_open(const struct sample *latest, task_name_fn name_of,
				       const void *context, struct error *error);
void switch_rings_close(struct switch_rings *rings);

/* Readable when a ring is filling up, and should be drained before the next poll. */
int switch_rings_fd(const struct switch_rings *rings);
void switch_rings_drain(struct switch_rings *rings, uint64_t until_ns);
/* After a drain up to the sample's time, and once its threads are in. */
void switch_rings_read(struct switch_rings *rings, struct sample *sample);

#endif
