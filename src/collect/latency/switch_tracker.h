/* SPDX-License-Identifier: MIT */
/*
 * Follows who is on each CPU through perf's context-switch records, which must come in order of
 * time, and adds them up into a latency log for each poll.
 */
#ifndef SCHEDTOP_COLLECT_LATENCY_SWITCH_TRACKER_H
#define SCHEDTOP_COLLECT_LATENCY_SWITCH_TRACKER_H

#include "collect/latency/collector.h"

/* perf gives this as the IDs of a task that is part of the way through exiting. */
enum {
	EXITING_ID = -1
};

enum switch_record_kind {
	RECORD_SWITCH, /* from .task to .other */
	RECORD_FORK,   /* .other has created .task */
	RECORD_NAME,
	RECORD_EXIT,
	RECORD_LOST
};

struct switch_record {
	uint64_t time_ns;
	uint64_t lost;
	uint64_t start_ticks; /* of a fork */
	enum switch_record_kind kind;
	int cpu;
	struct task_id task;
	struct task_id other;
	bool preempted;
	char comm[16];
};

struct switch_tracker {
	struct task_names names; /* of tasks that are older than the records */

	struct followed_cpu *cpus; /* indexed by id */
	size_t nr_cpus;
	struct followed_task *tasks;
	size_t nr_tasks;
	struct map tasks_by_tid;
	struct task_id last_exit;

	struct latency_log log; /* under way */
};

/* Call these when a CPU's records begin and end. Who is on it is unknown until the first switch. */
void switch_tracker_watch(struct switch_tracker *tracker, int cpu, uint64_t now_ns);
void switch_tracker_unwatch(struct switch_tracker *tracker, int cpu);

void switch_tracker_feed(struct switch_tracker *tracker, const struct switch_record *record);
/* Ends the log at the time of the sample, which must have its threads. The caller frees the log. */
struct latency_log *switch_tracker_close_log(struct switch_tracker *tracker,
					     const struct sample *sample);
void switch_tracker_free(struct switch_tracker *tracker);

#endif
