/* SPDX-License-Identifier: MIT */
/*
 * Follows who is on each CPU through perf's context-switch records, which must come in order of
 * time, and adds them up into a switch log for each poll.
 */
#ifndef SCHEDTOP_COLLECT_SWITCHES_SWITCH_TRACKER_H
#define SCHEDTOP_COLLECT_SWITCHES_SWITCH_TRACKER_H

#include "collect/switches/log_builder.h"

/* The IDs of a task that is part of the way through exiting. */
enum {
	EXITING_ID = -1
};

enum switch_record_kind {
	RECORD_SWITCH, /* from .task to .other */
	RECORD_FORK,   /* .task is born of .other */
	RECORD_NAME,
	RECORD_EXIT,
	RECORD_LOST
};

struct switch_record {
	uint64_t time_ns;
	uint64_t lost;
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

	struct log_builder builder;
};

/* A CPU's records begin, with no knowledge of who is on it; or they end. */
void switch_tracker_watch(struct switch_tracker *tracker, int cpu, uint64_t now_ns);
void switch_tracker_unwatch(struct switch_tracker *tracker, int cpu);

void switch_tracker_feed(struct switch_tracker *tracker, const struct switch_record *record);
/* Ends the log at the time of the sample, whose threads must be in, and gives it away. */
struct switch_log *switch_tracker_close_log(struct switch_tracker *tracker,
					    const struct sample *sample);
void switch_tracker_free(struct switch_tracker *tracker);

#endif
