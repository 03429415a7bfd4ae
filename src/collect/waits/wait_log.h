/* SPDX-License-Identifier: MIT */
/* Adds up what the hooks hand over, in one or more rounds, into the switch log of a poll. */
#ifndef SCHEDTOP_COLLECT_WAITS_WAIT_LOG_H
#define SCHEDTOP_COLLECT_WAITS_WAIT_LOG_H

#include "collect/switches/log_builder.h"
#include "collect/waits/blame.h"

/* Zero-initialise one, and set seen.names. */
struct wait_log {
	struct log_builder builder;
	struct seen_tasks seen;
};

void wait_log_add_total(struct wait_log *log, const struct hook_total *total, int cpu);
/* The part of a timeslice that is still going on. */
void wait_log_add_running(struct wait_log *log, uint32_t tid, int cpu, uint64_t run_ns);
/* After the round's totals and seen_tasks_describe(). The wait's end was at @realtime_ns. */
void wait_log_add_long_wait(struct wait_log *log, struct blame *blame,
			    const struct hook_long_wait *wait, int cpu, uint64_t realtime_ns);
/* Gives the log so far, whose cgroups it adds to @held, and begins the next. */
struct switch_log *wait_log_finish(struct wait_log *log, struct intern_set *held);
void wait_log_free(struct wait_log *log);

#endif
