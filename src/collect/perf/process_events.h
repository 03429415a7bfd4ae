/* SPDX-License-Identifier: MIT */
/*
 * The perf events of one process or command. perf attaches to threads, so each thread that is there
 * at the start gets a set of descriptors, and those born later inherit their creator's. The list of
 * threads is never scanned for more: one that had inherited would then be counted twice.
 */
#ifndef SCHEDTOP_COLLECT_PERF_PROCESS_EVENTS_H
#define SCHEDTOP_COLLECT_PERF_PROCESS_EVENTS_H

#include "collect/kfile.h"
#include "collect/perf/pmu.h"

struct compare_events {
	struct pmu_plan plan;
	enum reason why[NR_COMPARE_COUNTERS]; /* for each that is not counted */
	struct event_set *sets;		      /* one a thread */
	size_t nr_sets;
	struct id_list doubtful; /* born while we attached, so they may or may not have inherited */
	bool whole; /* every thread but those is counted, and every later one will be */
	bool user_only;
	bool inherits;
	bool for_command;
	bool leave_half; /* of the descriptors, for the other process */
};

/* Neither fails: what cannot be counted gets a reason. A command is counted from its exec. */
void compare_events_attach(struct compare_events *events, const struct pmu_plan *plan, int pid,
			   bool leave_half);
void compare_events_follow(struct compare_events *events, const struct pmu_plan *plan, int pid);
/* Counts the calling thread as it would a compared one, to learn what this machine allows. */
void compare_events_try(struct compare_events *events, const struct pmu_plan *plan);
void compare_events_close(struct compare_events *events);

/* How many of these threads are counted. */
int compare_events_covered(const struct compare_events *events, const struct id_list *tids);

/*
 * Adds what has happened since the last read to the hardware counts, and to the switches and
 * migrations if why[] allows. Returns the CPU time that perf saw. @cpu_ns is how much there really
 * was, or 0; @partial says that some threads are not counted.
 */
uint64_t compare_events_read(struct compare_events *events, struct compare_count *counts,
			     uint64_t cpu_ns, bool partial);

#endif
