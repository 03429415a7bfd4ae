// SPDX-License-Identifier: MIT
#include "collect/compare/threads.h"

#include <stdlib.h>

#include "base/memory.h"
#include "collect/control/pin.h"
#include "parse/task_files.h"

#define TASK "/proc/%d/task/%d/"

struct watched_thread {
	int tid;
	struct kfile schedstat;
	struct thread_state state;
};

static bool read_switches(int pid, int tid, struct thread_state *state)
{
	struct span text;

	return (kfile_read(&text, TASK "sched", pid, tid) && parse_task_sched(text, state)) ||
	       (kfile_read(&text, TASK "status", pid, tid) && parse_task_status(text, state));
}

static void note_cpu(struct compare_threads *threads, int tid)
{
	struct process_stat process;
	struct thread thread;
	struct span text;

	if (kfile_read(&text, TASK "stat", threads->pid, tid) &&
	    parse_task_stat(text, &thread, &process))
		cpumask_add(&threads->ran, thread.now.cpu);
}

static void poll_thread(struct compare_threads *threads, struct watched_thread *thread)
{
	const uint64_t *before = thread->state.counters;
	struct thread_state now = thread->state;
	struct span text;
	bool reused;

	if (kfile_poll(&thread->schedstat, &text, TASK "schedstat", threads->pid, thread->tid) &&
	    parse_task_schedstat(text, &now)) {
		threads->timed |= now.counters[THREAD_RUN_NS] > 0;
		/* A thread that slept costs one read. */
		if (threads->timed && now.counters[THREAD_RUN_NS] == before[THREAD_RUN_NS])
			return;
	}
	if (!read_switches(threads->pid, thread->tid, &now))
		return;
	reused = now.counters[THREAD_RUN_NS] < before[THREAD_RUN_NS];
	for (size_t i = 0; i < ARRAY_SIZE(threads->sums); i++)
		threads->sums[i] += clamped_delta(reused ? 0 : before[i], now.counters[i]);
	threads->present = now.present;
	thread->state = now;
	note_cpu(threads, thread->tid);
}

void compare_threads_poll(struct compare_threads *threads)
{
	struct watched_thread *old = threads->threads;
	const size_t nr_old = threads->tids.count;
	struct id_list tids = { 0 };
	size_t next = 0;

	/* Forgetting the threads would count their whole lives again at the next poll. */
	if (!kfile_list(&tids, "", "/proc/%d/task", threads->pid))
		return;
	free(threads->tids.ids);
	threads->tids = tids;
	threads->threads = xcalloc(tids.count + 1, sizeof(*old));
	for (size_t i = 0; i < tids.count; i++) {
		struct watched_thread *thread = &threads->threads[i];

		while (next < nr_old && old[next].tid < tids.ids[i])
			kfile_close(&old[next++].schedstat);
		if (next < nr_old && old[next].tid == tids.ids[i])
			*thread = old[next++];
		else
			*thread = (struct watched_thread){ .tid = tids.ids[i],
							   .schedstat.one_record = true };
		poll_thread(threads, thread);
	}
	while (next < nr_old)
		kfile_close(&old[next++].schedstat);
	free(old);
}

const struct cpumask *compare_threads_allowed(const struct compare_threads *threads)
{
	struct cpumask any = { 0 }, own;

	for (size_t i = 0; i < threads->tids.count; i++)
		if (pin_get_affinity(threads->tids.ids[i], &own))
			cpumask_or(&any, &own);
	return cpumask_empty(&any) ? NULL : cpumask_intern(&any);
}

void compare_threads_free(struct compare_threads *threads)
{
	for (size_t i = 0; i < threads->tids.count; i++)
		kfile_close(&threads->threads[i].schedstat);
	free(threads->threads);
	free(threads->tids.ids);
}
