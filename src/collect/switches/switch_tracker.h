/* SPDX-License-Identifier: MIT */
/*
 * Follows who is on each CPU through perf's context-switch records, which must come in order of
 * time, and adds them up into a switch log for each poll.
 */
#ifndef SCHEDTOP_COLLECT_SWITCHES_SWITCH_TRACKER_H
#define SCHEDTOP_COLLECT_SWITCHES_SWITCH_TRACKER_H

#include "base/map.h"
#include "model/sample/sample.h"

/* The IDs of a task that is part of the way through exiting. */
enum {
	EXITING_ID = -1
};

struct task_id {
	int pid;
	int tid;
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

/* The name of a task that is older than the records, or NULL. */
typedef const char *(*task_name_fn)(const void *context, struct task_id id);

struct switch_tracker {
	task_name_fn name_of;
	const void *context;

	struct followed_cpu *cpus; /* indexed by id */
	size_t nr_cpus;
	struct followed_task *tasks;
	size_t nr_tasks;
	struct map tasks_by_tid;
	struct task_id last_exit;

	struct switch_log log;
	struct map runs_by_tid_and_cpu;
	struct map moves_by_pair;
};

/* A CPU's records begin, with no knowledge of who is on it; or they end. */
void switch_tracker_watch(struct switch_tracker *tracker, int cpu, uint64_t now_ns);
void switch_tracker_unwatch(struct switch_tracker *tracker, int cpu);

void switch_tracker_feed(struct switch_tracker *tracker, const struct switch_record *record);
/* Ends the log at the sample's time, and gives it to the sample, whose threads must be in. */
void switch_tracker_close_log(struct switch_tracker *tracker, struct sample *sample);
void switch_tracker_free(struct switch_tracker *tracker);

#endif
