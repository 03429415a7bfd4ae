/* SPDX-License-Identifier: MIT */
/*
 * The events that -e adds to every comparison of this run. Each becomes a counter of the
 * comparison.
 *
 * parse/event_list.c splits the text. Each name is then looked for among the generic events, raw
 * codes, the PMUs' aliases in sysfs, tracepoints, and libpfm4's names, in that order. The result is
 * one event for each type of core.
 */
#ifndef SCHEDTOP_COLLECT_PERF_CHOSEN_EVENTS_H
#define SCHEDTOP_COLLECT_PERF_CHOSEN_EVENTS_H

#include "collect/perf/pmu.h"

/* @list is spelt as for perf stat -e. Whether an event opens is only seen when it is counted. */
int chosen_events_add(const char *list, struct error *error);
/* Adds them to a plan of the built-in events. */
void chosen_events_plan(struct pmu_plan *plan);
/* The names of the counters, indexed by their numbers in a plan. */
const struct counter_table *chosen_events_counters(void);
/* Forgets them all. */
void chosen_events_reset(void);

#endif
