// SPDX-License-Identifier: MIT
#include "collect/switches/log_builder.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"

struct run_total *log_builder_run(struct log_builder *builder, struct task_id id, int cpu)
{
	struct switch_log *log = &builder->log;
	const uint64_t key = map_pair(id.tid == MERGED_TID ? -id.pid : id.tid, cpu);
	size_t at = log->nr_runs;

	if (!map_get(&builder->runs_by_tid_and_cpu, key, &at)) {
		map_set(&builder->runs_by_tid_and_cpu, key, at);
		*ARRAY_APPEND(log->runs, log->nr_runs) =
			(struct run_total){ .pid = id.pid, .tid = id.tid, .cpu = cpu };
	}
	return &log->runs[at];
}

struct thread_latency *log_builder_thread(struct log_builder *builder, int pid, int tid)
{
	struct switch_log *log = &builder->log;
	size_t at = log->nr_threads;

	if (!map_get(&builder->threads_by_tid, map_pair(pid, tid), &at)) {
		map_set(&builder->threads_by_tid, map_pair(pid, tid), at);
		*ARRAY_APPEND(log->threads, log->nr_threads) =
			(struct thread_latency){ .pid = pid, .tid = tid };
	}
	return &log->threads[at];
}

void log_builder_count_moves(struct log_builder *builder, struct move move)
{
	struct switch_log *log = &builder->log;
	size_t at;

	if (map_get(&builder->moves_by_pair, map_pair(move.from, move.to), &at)) {
		log->moves[at].count += move.count;
		return;
	}
	map_set(&builder->moves_by_pair, map_pair(move.from, move.to), log->nr_moves);
	*ARRAY_APPEND(log->moves, log->nr_moves) = move;
}

void log_builder_count_preempted(struct log_builder *builder, uint64_t wait_ns, uint64_t count)
{
	const uint64_t us = wait_ns / NS_PER_US;
	const int bucket = us ? 64 - __builtin_clzll(us) : 0;

	builder->log.waits[MIN(bucket, NR_WAIT_BUCKETS - 1)] += count;
}

static void free_maps(struct log_builder *builder)
{
	map_free(&builder->runs_by_tid_and_cpu);
	map_free(&builder->moves_by_pair);
	map_free(&builder->threads_by_tid);
}

struct switch_log *log_builder_finish(struct log_builder *builder)
{
	struct switch_log *log = xmemdup(&builder->log, 1, sizeof(*log));

	builder->log = (struct switch_log){ 0 };
	free_maps(builder);
	return log;
}

/* The threads that keep entries of their own. */
static struct map find_unmerged(const struct switch_log *log, const struct sample *sample)
{
	struct map unmerged = { 0 }, losing_threads = { 0 };
	size_t unused;

	for (size_t i = 0; i < sample->nr_threads; i++)
		if (sample->threads[i].exited_threads_ns)
			map_set(&losing_threads, (uint64_t)sample->threads[i].pid, 0);
	for (const struct run_total *run = log->runs; run < ARRAY_END(log->runs, log->nr_runs);
	     run++)
		if (run->run_ns >= LEAST_NAMED_RUN_NS || sample_thread(sample, run->tid) ||
		    !map_get(&losing_threads, (uint64_t)run->pid, &unused))
			map_set(&unmerged, (uint64_t)run->tid, 0);
	map_free(&losing_threads);
	return unmerged;
}

static int tid_after_merging(const struct map *unmerged, int tid)
{
	size_t unused;

	return map_get(unmerged, (uint64_t)tid, &unused) ? tid : MERGED_TID;
}

void log_merge_exited_threads(struct switch_log *log, const struct sample *sample)
{
	struct map unmerged = find_unmerged(log, sample);
	struct log_builder merged = { 0 };

	for (const struct run_total *run = log->runs; run < ARRAY_END(log->runs, log->nr_runs);
	     run++) {
		const struct task_id id = { run->pid, tid_after_merging(&unmerged, run->tid) };
		struct run_total *total = log_builder_run(&merged, id, run->cpu);

		total->run_ns += run->run_ns;
		total->timeslices += run->timeslices;
		TEXT_COPY(total->comm, run->comm);
	}
	for (size_t i = 0; i < log->nr_threads; i++) {
		struct thread_latency *thread = &log->threads[i];
		struct thread_latency *total = log_builder_thread(
			&merged, thread->pid, tid_after_merging(&unmerged, thread->tid));

		total->parent_pid = thread->parent_pid;
		total->cgroup = thread->cgroup;
		latency_merge(&total->latency, &thread->latency);
		latency_free(&thread->latency);
	}
	free(log->runs);
	free(log->threads);
	log->runs = merged.log.runs;
	log->nr_runs = merged.log.nr_runs;
	log->threads = merged.log.threads;
	log->nr_threads = merged.log.nr_threads;
	free_maps(&merged);
	map_free(&unmerged);
}
