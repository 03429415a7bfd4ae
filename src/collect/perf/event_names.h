/* SPDX-License-Identifier: MIT */
/* What the name of a perf event means on this machine. */
#ifndef SCHEDTOP_COLLECT_PERF_EVENT_NAMES_H
#define SCHEDTOP_COLLECT_PERF_EVENT_NAMES_H

#include "collect/perf/pmu.h"
#include "parse/event_list.h"

/*
 * Fills one event for each type of core that has it, in the order of a struct pmu_plan; modifiers
 * are left to the caller. An unknown name is refused, with the names that are near it.
 */
int event_resolve(const struct listed_event *listed, struct pmu_event events[MAX_PMUS],
		  struct error *error);

#endif
