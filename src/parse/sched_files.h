/* SPDX-License-Identifier: MIT */
/* The files that a struct sched_sample is read from. What cannot be parsed is left out. */
#ifndef SCHEDTOP_PARSE_SCHED_FILES_H
#define SCHEDTOP_PARSE_SCHED_FILES_H

#include "base/cpumask.h"
#include "model/sample/sched.h"
#include "parse/scan.h"

/* /proc/softirqs if @soft, or else /proc/interrupts: adds the counts above 0 on @cpus. */
void parse_interrupts(struct span text, bool soft, const struct cpumask *cpus,
		      struct sched_sample *sched);
/* /proc/PID/autogroup: "/autogroup-25 nice 0". It is empty for a process that is in none. */
bool parse_autogroup(struct span text, struct autogroup *autogroup);
/* /sys/kernel/sched_ext/root/events: a name and a count on each line, perhaps with a colon. */
void parse_ext_events(struct span text, struct ext_sample *ext);

#endif
