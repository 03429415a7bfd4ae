/* SPDX-License-Identifier: MIT */
/*
 * perf counters on each CPU. Reading a group interrupts its CPU once, so isolated CPUs are
 * left alone unless they are asked for. Zero-initialise the set.
 */
#ifndef SCHEDTOP_COLLECT_PERF_CPU_EVENTS_H
#define SCHEDTOP_COLLECT_PERF_CPU_EVENTS_H

#include "model/sample/sample.h"

struct cpu_events {
	const struct collection *collection;
	const struct cpumask *asked_for; /* may be NULL */
	/*
	 * Counting switches makes each one cost more, so it is done only while --latency follows
	 * them with perf.
	 */
	bool count_switches;
	struct event_group *groups; /* a few for each CPU, indexed by id */
	size_t nr_groups;
};

/* Opens counters on the sample's CPUs as they appear. */
void cpu_events_read(struct cpu_events *events, struct sample *sample);
void cpu_events_close(struct cpu_events *events);

#endif
