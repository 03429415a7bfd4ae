/* SPDX-License-Identifier: MIT */
/* Wording about waits, for text reports and the dashboard. Not safe to print raw. */
#ifndef SCHEDTOP_REPORT_LATENCY_PHRASES_H
#define SCHEDTOP_REPORT_LATENCY_PHRASES_H

#include "model/groups/groups.h"
#include "report/phrases.h"

/* How many switches --latency followed, what it lost, and what that cost. */
struct sentence phrase_latency_log(const struct interval *interval);

/* "backup 77", "cc1" for several processes, "its CPU quota", "backup.service" */
struct sentence phrase_culprit(const struct culprit *culprit);
/* For a cell: "backup 77 (81%)", or "" if nothing delayed it. */
struct sentence phrase_main_culprit(const struct wait_summary *summary);
/* "backup 77 (81%), its own threads (9%) and others" */
struct sentence phrase_culprits(const struct culprit *items, size_t count, bool estimate);
/* "db 7 waited 8.37k times (p99 4.1ms, max 46.9ms), delayed by ..." */
struct sentence phrase_victim(const struct task_row *process);
/* "db (82 processes) waited ..." */
struct sentence phrase_program_victim(const struct group *program);

/* "03:12:07.412" */
struct short_string phrase_wait_time(const struct worst_wait *wait);
/* "woken by client 9", "preempted" */
struct sentence phrase_wait_cause(const struct worst_wait *wait);
/* "46.9ms: db 9, woken by client 9, got CPU 1 at 03:12:07.412, delayed by ..." */
struct sentence phrase_worst_wait(const struct worst_wait *wait);
/* "4.0us to 8.0us": a step of histogram_count_in_doubling(). */
struct short_string phrase_doubling(int step);

#endif
