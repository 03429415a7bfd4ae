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

static bool could_become(const struct thread_state *from, const struct thread_state *to)
{
	for (int i = 0; i <= THREAD_MIGRATIONS; i++)
		if (from->counters[i] > to->counters[i])
			return false;
	return true;
}

/*
 * A thread that calls execve() takes the main thread's ID and start time, and keeps its own
 * counters. So @now continues whichever of @candidates it is closest to, or none.
 */
static struct thread_state predecessor(const struct watched_thread *candidates, size_t count,
				       const struct thread_state *now)
{
	struct thread_state closest = { 0 };

	for (size_t i = 0; i < count; i++)
		if (could_become(&candidates[i].state, now) &&
		    candidates[i].state.counters[THREAD_RUN_NS] >= closest.counters[THREAD_RUN_NS])
			closest = candidates[i].state;
	return closest;
}

static void poll_thread(struct compare_threads *threads, struct watched_thread *thread,
			const struct watched_thread *candidates, size_t nr_candidates)
{
	struct thread_state before = thread->state;
	struct thread_state now = thread->state;
	struct span text;

	if (kfile_poll(&thread->schedstat, &text, TASK "schedstat", threads->pid, thread->tid) &&
	    parse_task_schedstat(text, &now)) {
		threads->timed |= now.counters[THREAD_RUN_NS] > 0;
		/* A thread that slept costs one read. */
		if (threads->timed && now.counters[THREAD_RUN_NS] == before.counters[THREAD_RUN_NS])
			return;
	}
	if (!read_switches(threads->pid, thread->tid, &now))
		return;
	before = predecessor(candidates, nr_candidates, &now);
	for (size_t i = 0; i < ARRAY_SIZE(threads->sums); i++)
		threads->sums[i] += clamped_delta(before.counters[i], now.counters[i]);
	threads->present = now.present;
	thread->state = now;
	note_cpu(threads, thread->tid);
}

/* execve() ends every other thread. */
static bool may_have_executed(const struct compare_threads *threads, const struct id_list *tids)
{
	for (size_t i = 0; i < tids->count; i++)
		if (tids->ids[i] != threads->pid &&
		    ARRAY_FIND(&tids->ids[i], threads->tids.ids, threads->tids.count, order_by_int))
			return false;
	return true;
}

void compare_threads_poll(struct compare_threads *threads)
{
	struct watched_thread *old = threads->threads;
	const size_t nr_old = threads->tids.count;
	struct id_list tids = { 0 };
	size_t next = 0;
	bool executed;

	/* Forgetting the threads would count their whole lives again at the next poll. */
	if (!kfile_list(&tids, "", "/proc/%d/task", threads->pid))
		return;
	executed = may_have_executed(threads, &tids);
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
		if (executed && thread->tid == threads->pid)
			poll_thread(threads, thread, old, nr_old);
		else
			poll_thread(threads, thread, thread, 1);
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
