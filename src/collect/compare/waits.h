/* SPDX-License-Identifier: MIT */
/* A side's waits for a CPU, picked out of those that the BPF hooks timed on the whole machine. */
#ifndef SCHEDTOP_COLLECT_COMPARE_WAITS_H
#define SCHEDTOP_COLLECT_COMPARE_WAITS_H

#include "base/error.h"
#include "model/latency/log.h"
#include "model/sample/compare_sample.h"

/* Which threads belong to a side. */
struct wait_filter {
	const int *pids; /* ascending */
	size_t nr_pids;
	bool descendants;   /* of those count too, even if they were too brief for any poll */
	const char *cgroup; /* or NULL. It decides for each thread whose cgroup is known */
};

/* @log may be NULL, or have no timed waits. */
struct side_waits side_waits_pick(const struct latency_log *log, const struct wait_filter *filter);

/* The hooks for --compare-run, which takes no samples. */
struct wait_timer;

struct wait_timer *wait_timer_open(struct error *error);
/* Forgets all that has happened so far. */
void wait_timer_restart(struct wait_timer *timer);
/* Keeps the hooks' memory from filling up until @pid exits. Fails if a signal comes first. */
bool wait_timer_await(struct wait_timer *timer, int pid);
/* The waits of @pid and its descendants since the restart. */
struct side_waits wait_timer_read(struct wait_timer *timer, int pid);
/* Takes NULL too. */
void wait_timer_close(struct wait_timer *timer);

#endif
