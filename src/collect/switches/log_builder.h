/* SPDX-License-Identifier: MIT */
/* A switch log while a source is adding to it. Zero-initialise one. */
#ifndef SCHEDTOP_COLLECT_SWITCHES_LOG_BUILDER_H
#define SCHEDTOP_COLLECT_SWITCHES_LOG_BUILDER_H

#include "base/map.h"
#include "collect/switches/switch_source.h"

struct log_builder {
	struct switch_log log;
	struct map runs_by_tid_and_cpu;
	struct map moves_by_pair;
	struct map threads_by_tid;
};

/* These two find the entry or start it. The pointer is good until the next call. */
struct run_total *log_builder_run(struct log_builder *builder, struct task_id id, int cpu);
struct thread_latency *log_builder_thread(struct log_builder *builder, int pid, int tid);

void log_builder_count_moves(struct log_builder *builder, struct move move);
/* Waits after preemption, of about this length each. */
void log_builder_count_preempted(struct log_builder *builder, uint64_t wait_ns, uint64_t count);

/* Gives the log away, and leaves the builder empty. */
struct switch_log *log_builder_finish(struct log_builder *builder);

/*
 * Merges the entries of each living process's briefest exited threads under MERGED_TID, so that a
 * storm of threads does not swell the sample. All living threads of the log must be in the sample.
 */
void log_merge_exited_threads(struct switch_log *log, const struct sample *sample);

#endif
