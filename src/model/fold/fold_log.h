/* SPDX-License-Identifier: MIT */
/* The switch log of a folded sample: what it had of folded threads goes under their sums' IDs. */
#ifndef SCHEDTOP_MODEL_FOLD_FOLD_LOG_H
#define SCHEDTOP_MODEL_FOLD_FOLD_LOG_H

#include "model/fold/sums.h"
#include "model/latency/log.h"

/* @table is that of the log's interval, from which @sums were made. */
struct latency_log *fold_log(const struct latency_log *log, const struct task_table *table,
			     const struct sums *sums);

#endif
