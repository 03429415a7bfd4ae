/* SPDX-License-Identifier: MIT */
/* The descriptors of all a comparison's events on one thread, or for a cgroup on one CPU. */
#ifndef SCHEDTOP_COLLECT_PERF_EVENT_SET_H
#define SCHEDTOP_COLLECT_PERF_EVENT_SET_H

#include "collect/perf/pmu.h"

/* What the sets of one side have in common. */
struct event_settings {
	struct pmu_plan plan;
	bool user_only;
	bool inherits;	 /* threads that are born later are counted */
	bool children;	 /* and so are processes */
	bool leave_half; /* of the descriptors, for the other sides */
};

struct event_set {
	int tid; /* for a cgroup, a descriptor of its directory */
	int cpu; /* -1 for a thread */
	int nr_counters;
	struct open_counter {
		int fds[MAX_PMUS];
		struct perf_count last[MAX_PMUS];
	} * counters;
};

/* Whether the event leaves out the kernel for want of permission, and not by request. */
bool event_falls_back_to_user(const struct pmu_event *event, const struct event_settings *settings);

void event_set_init(struct event_set *set, const struct pmu_plan *plan, int tid, int cpu);
/* Opens the counter on each PMU that has it, or on none. A group's leader must be open first. */
enum reason event_set_open(struct event_set *set, const struct event_settings *settings,
			   int counter);
/* Adds what the counter has counted since its last read. Fails if the kernel has stopped it. */
bool event_set_read(struct event_set *set, const struct pmu_plan *plan, int counter,
		    struct compare_count *count);
void event_set_close(struct event_set *set);

#endif
