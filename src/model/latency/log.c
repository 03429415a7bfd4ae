// SPDX-License-Identifier: MIT
#include "model/latency/log.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"

struct logged_thread *latency_log_thread(struct latency_log *log, struct thread_id id)
{
	const uint64_t key =
		map_pair(id.pid, id.tid) + id.start_ticks * UINT64_C(0x9e3779b97f4a7c15);
	const size_t at = map_find_or_add(&log->threads_by_id, key, log->nr_threads);

	if (at == log->nr_threads)
		ARRAY_APPEND(log->threads, log->nr_threads)->id = id;
	return &log->threads[at];
}

struct stay *logged_thread_stay(struct logged_thread *thread, int cpu)
{
	return ARRAY_FIND_OR_INSERT(cpu, thread->stays, thread->nr_stays);
}

void logged_thread_add(struct logged_thread *total, const struct logged_thread *part)
{
	for (size_t i = 0; i < part->nr_stays; i++) {
		struct stay *stay = logged_thread_stay(total, part->stays[i].cpu);

		stay->run_ns += part->stays[i].run_ns;
		stay->timeslices += part->stays[i].timeslices;
	}
	latency_merge(&total->latency, &part->latency);
	TEXT_COPY(total->comm, part->comm);
	total->parent_pid = part->parent_pid;
	total->cgroup = part->cgroup;
}

struct stay logged_thread_total(const struct logged_thread *thread)
{
	struct stay total = { 0 };
	uint64_t longest_ns = 0;

	for (size_t i = 0; i < thread->nr_stays; i++) {
		const struct stay *stay = &thread->stays[i];

		total.run_ns += stay->run_ns;
		total.timeslices += stay->timeslices;
		if (stay->run_ns >= longest_ns) {
			longest_ns = stay->run_ns;
			total.cpu = stay->cpu;
		}
	}
	return total;
}

struct latency_log *latency_log_take(struct latency_log *log)
{
	struct latency_log *taken = xmemdup(log, 1, sizeof(*log));

	*log = (struct latency_log){ 0 };
	return taken;
}

void latency_log_seal(struct latency_log *log)
{
	map_free(&log->threads_by_id);
	map_free(&log->machine.moves_by_pair);
}

void latency_log_free(struct latency_log *log)
{
	if (!log)
		return;
	for (size_t i = 0; i < log->nr_threads; i++) {
		latency_free(&log->threads[i].latency);
		free(log->threads[i].stays);
	}
	machine_latency_free(&log->machine);
	map_free(&log->threads_by_id);
	free(log->threads);
	free(log);
}
