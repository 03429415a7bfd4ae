/* SPDX-License-Identifier: MIT */
/* Wording that the text reports and the dashboard share. None of it is safe to print as it is. */
#ifndef SCHEDTOP_REPORT_PHRASES_H
#define SCHEDTOP_REPORT_PHRASES_H

#include "model/findings/history.h"
#include "model/groups/selection.h"
#include "model/metrics/task_rows.h"

struct sentence {
	char text[512];
};

/* "Linux 6.14, 8 CPUs, 2 nodes, sched_ext lavd" */
struct sentence phrase_machine(const struct interval *interval);
/* "sched_ext events a second: SCX_EV_REFILL_SLICE_DFL 310; 8 others 0". Empty if it has none. */
struct sentence phrase_ext_events(const struct ext_interval *ext);
/* "0:07: the sched_ext scheduler lavd was loaded", in a window that began at @start_s. */
struct sentence phrase_ext_change(const struct ext_change *change, double start_s);
/* "4.49 s", "17.2h since boot" */
struct short_string phrase_elapsed(const struct interval *interval);
/* "HZ 250 (assumed; --hz sets it)" */
struct sentence phrase_hz(const struct machine *machine);
/* "0:03-0:09, 0:20-0:21" */
struct sentence phrase_episodes(const struct logged_finding *entry);
/* "OTHER 0", "FIFO 50" */
struct short_string phrase_policy(const struct task *task);
/* "any", if it allows every CPU that is online. */
struct short_string phrase_affinity(const struct task_row *row);
/* The same for a cgroup's cpuset; "-" without one. */
struct short_string phrase_allowed_cpus(const struct group *group);
/* " 8 thr" for threads, " ×8" for processes, or "" for one. @times is "×" or "x". */
struct short_string phrase_headcount(const struct task_row *row, const char *times);
/* "nginx ×8 +2": the processes of the program that ran longest, and how many others. */
struct sentence phrase_members(const struct group *group, const char *times);
/* "-p 12,34 -w name:nginx", or "" if no task is named. A cgroup has its whole path. */
struct sentence phrase_named_tasks(const struct selection *selection);
/* "@if_sure in this interval.", unless some tasks could not be seen; then it says why. */
struct sentence phrase_none_seen(const struct interval *interval, const char *if_sure);

#endif
