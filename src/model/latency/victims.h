/* SPDX-License-Identifier: MIT */
/* Ranks those who waited for a CPU, so that whoever was harmed most comes first. */
#ifndef SCHEDTOP_MODEL_LATENCY_VICTIMS_H
#define SCHEDTOP_MODEL_LATENCY_VICTIMS_H

#include "model/groups/groups.h"
#include "model/metrics/task_rows.h"

/*
 * The processes that waited, in three classes: those that another program or a quota held up often
 * or for long, others that were held up, and the rest. So neither a kworker's few waits nor threads
 * that queue behind each other come first. Within a class the order is by p99, or by wait time if
 * waits were not timed. The caller frees the rows.
 */
struct task_rows victims_rank(const struct interval *interval);
/*
 * The same with one row for each of @programs, which are groups by name. If a program has several
 * processes, the row is that of one of them, but has the waits of them all.
 */
struct task_rows victims_rank_programs(const struct groups *programs);
/* The program of such a row, if it has several processes; otherwise NULL. */
const struct group *victim_program(const struct groups *programs, const struct task_row *row);

/* Whether a worst wait is one of this process's. */
bool victim_had_wait(const struct task_row *process, const struct worst_wait *wait);

#endif
