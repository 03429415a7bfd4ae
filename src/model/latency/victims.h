/* SPDX-License-Identifier: MIT */
/* The processes that waited for a CPU, those with the worst tail first. */
#ifndef SCHEDTOP_MODEL_LATENCY_VICTIMS_H
#define SCHEDTOP_MODEL_LATENCY_VICTIMS_H

#include "model/metrics/task_rows.h"

/*
 * In order of p99, or of wait time if waits were not timed, within three classes: programs that
 * another or a quota held up often or for long; others that were held up; and the rest. So neither
 * a kworker's few waits nor threads that queue behind each other lead. The caller frees the rows.
 */
struct task_rows victims_rank(const struct interval *interval);

/* Whether a worst wait is one of this process's. */
bool victim_had_wait(const struct task_row *process, const struct worst_wait *wait);

#endif
