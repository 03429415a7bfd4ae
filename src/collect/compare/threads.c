// SPDX-License-Identifier: MIT
#include "collect/compare/threads.h"

#include <stdlib.h>

#include "base/memory.h"
#include "collect/control/pin.h"
#include "collect/proc/thread_files.h"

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
static struct thread_state predecessor(const struct compare_threads *candidates,
				       const struct thread_state *now)
{
	struct thread_state closest = { 0 };

	for (size_t i = 0; i < candidates->tids.count; i++) {
		const struct thread_state *state = &candidates->known[i].state;

		if (could_become(state, now) &&
		    state->counters[THREAD_RUN_NS] >= closest.counters[THREAD_RUN_NS])
			closest = *state;
	}
	return closest;
}

/* execve() ends every other thread. */
static bool may_have_executed(const struct id_list *before, const struct id_list *now, int pid)
{
	for (size_t i = 0; i < now->count; i++)
		if (now->ids[i] != pid &&
		    ARRAY_FIND(&now->ids[i], before->ids, before->count, order_by_int))
			return false;
	return before->count > 0;
}

static void add_changes(struct thread_sums *sums, const struct thread *thread)
{
	for (int i = 0; i < NR_THREAD_COUNTERS; i++)
		sums->counters[i] +=
			clamped_delta(thread->before.counters[i], thread->now.counters[i]);
	cpumask_add(&sums->ran, thread->now.cpu);
}

/* Moves over the threads of @old that are still there, and forgets the others. */
static void carry_over(struct compare_threads *threads, const struct compare_threads *old)
{
	threads->known = xcalloc(threads->tids.count + 1, sizeof(*threads->known));
	for (size_t i = 0; i < threads->tids.count; i++)
		threads->known[i].tid = threads->tids.ids[i];
	for (size_t i = 0; i < old->tids.count; i++) {
		struct known_thread *same = ARRAY_FIND(&old->tids.ids[i], threads->known,
						       threads->tids.count, order_by_int);

		if (same)
			*same = old->known[i];
		else
			thread_forget(&old->known[i]);
	}
}

void compare_threads_poll(struct compare_threads *threads, int pid, bool from_birth,
			  struct thread_sums *sums)
{
	const struct compare_threads old = *threads;
	const bool counts = old.nr_polls || from_birth;
	const struct thread_query query = { .pid = pid,
					    .poll = old.nr_polls + 1,
					    .own_ids = true,
					    .condition = sums->timed ? IF_IT_RAN : IN_ANY_CASE };
	struct id_list tids = { 0 };
	bool executed;

	/* Forgetting the threads would count their whole lives again at the next poll. */
	if (!kfile_list(&tids, "", "/proc/%d/task", pid))
		return;
	*threads = (struct compare_threads){ .tids = tids, .nr_polls = query.poll };
	carry_over(threads, &old);
	executed = may_have_executed(&old.tids, &tids, pid);
	for (size_t i = 0; i < tids.count; i++) {
		struct thread thread;
		uint64_t nr_siblings;

		if (thread_read(&threads->known[i], &query, &thread, &nr_siblings) != THREAD_ACTIVE)
			continue;
		sums->present = thread.now.present;
		sums->timed |= thread.now.counters[THREAD_RUN_NS] > 0;
		if (executed && thread.tid == pid)
			thread.before = predecessor(&old, &thread.now);
		if (counts)
			add_changes(sums, &thread);
	}
	free(old.known);
	free(old.tids.ids);
}

void compare_threads_allowed(const struct compare_threads *threads, struct cpumask *allowed)
{
	struct cpumask own;

	for (size_t i = 0; i < threads->tids.count; i++)
		if (pin_get_affinity(threads->tids.ids[i], &own))
			cpumask_or(allowed, &own);
}

void compare_threads_free(struct compare_threads *threads)
{
	for (size_t i = 0; i < threads->tids.count; i++)
		thread_forget(&threads->known[i]);
	free(threads->known);
	free(threads->tids.ids);
}

static void report_count(const struct thread_sums *sums, struct compare_count *counts,
			 enum compare_counter counter, uint64_t events, bool supported)
{
	const uint64_t cpu_ns = counts[COMPARE_TASK_CLOCK].scaled;

	compare_count_set(&counts[counter], events, cpu_ns,
			  sums->timed || !sums->present ? sums->counters[THREAD_RUN_NS] : cpu_ns);
	if (!supported)
		counts[counter] = (struct compare_count){ .raw.why = REASON_UNSUPPORTED };
}

void thread_sums_report(const struct thread_sums *sums, const struct compare_events *events,
			struct compare_count *counts)
{
	/* What the kernel has is unknown until a thread has been read, and a cgroup may have none.
	 */
	const uint32_t present = sums->present ? sums->present : ~0U;
	const bool has_switches = present & COUNTER_BIT(THREAD_FORCED);
	const uint64_t *totals = sums->counters;

	report_count(sums, counts, COMPARE_WAIT, totals[THREAD_WAIT_NS],
		     sums->timed || !sums->present);
	report_count(sums, counts, COMPARE_VOLUNTARY, totals[THREAD_VOLUNTARY], has_switches);
	report_count(sums, counts, COMPARE_FORCED, totals[THREAD_FORCED], has_switches);
	/* perf is preferred for these two, as it keeps what exited threads did. */
	if (!events || events->why[COMPARE_SWITCHES])
		report_count(sums, counts, COMPARE_SWITCHES,
			     totals[THREAD_VOLUNTARY] + totals[THREAD_FORCED], has_switches);
	if (!events || events->why[COMPARE_MIGRATIONS])
		report_count(sums, counts, COMPARE_MIGRATIONS, totals[THREAD_MIGRATIONS],
			     present & COUNTER_BIT(THREAD_MIGRATIONS));
}
