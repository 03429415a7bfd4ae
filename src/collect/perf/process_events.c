// SPDX-License-Identifier: MIT
#include "collect/perf/process_events.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "collect/descriptors.h"
#include "collect/perf/perf.h"

/* It opens wherever perf does, and its enabled time is the thread's CPU time. */
#define WITNESS COMPARE_SWITCHES
/* A process's clock can lag perf's by a tick a thread. */
#define CLOCK_SLACK_NS (50 * NS_PER_MS)

enum {
	ATTACH_ATTEMPTS = 4
};

struct event_set {
	int tid;
	int fds[NR_COMPARE_COUNTERS][MAX_PMUS];
	struct perf_count last[NR_COMPARE_COUNTERS][MAX_PMUS];
};

static void close_counter(struct event_set *set, int counter)
{
	for (int i = 0; i < MAX_PMUS; i++) {
		if (set->fds[counter][i] >= 0)
			close(set->fds[counter][i]);
		set->fds[counter][i] = -1;
	}
}

static void close_set(struct event_set *set)
{
	for (int counter = NR_COMPARE_COUNTERS; counter--;)
		close_counter(set, counter);
}

static enum reason open_counter(const struct compare_events *events, struct event_set *set,
				int counter)
{
	enum reason why = REASON_NONE;

	for (int i = 0; i < MAX_PMUS && !why; i++) {
		const struct pmu_event *event = &events->plan.events[counter][i];
		const int leader = event->in_slots_group ? set->fds[COMPARE_SLOTS][i] : -1;
		struct perf_event_attr attr = {
			.type = event->type,
			.config = event->config,
			.read_format = PERF_READ_TIMES,
			.disabled = events->for_command,
			.enable_on_exec = events->for_command,
			.inherit = events->inherits,
			.inherit_thread = events->inherits && !events->for_command,
			.exclude_kernel = events->user_only,
			.exclude_hv = events->user_only,
		};

		if (!event->exists)
			continue;
		if (event->in_slots_group && leader < 0)
			return REASON_UNSUPPORTED;
		set->fds[counter][i] = perf_open(&attr, set->tid, -1, leader, &why);
		if (!why && events->leave_half && !descriptor_may_keep(2 * set->fds[counter][i]))
			why = REASON_NO_DESCRIPTORS;
	}
	return why;
}

/* Asks for less until the kernel agrees. Before Linux 5.13, inheriting takes in children too. */
static enum reason negotiate(struct compare_events *events, struct event_set *set)
{
	for (;;) {
		const enum reason why = open_counter(events, set, WITNESS);

		if (why == REASON_DENIED && !events->user_only)
			events->user_only = true;
		else if (why == REASON_UNSUPPORTED && errno == EINVAL && events->inherits &&
			 !events->for_command)
			events->inherits = false;
		else
			return why;
	}
}

/* The first thread shows which events there are. Every other must then have the same. */
static enum reason open_set(struct compare_events *events, struct event_set *set)
{
	const bool first = !events->nr_sets;
	enum reason why = first ? negotiate(events, set) : open_counter(events, set, WITNESS);

	for (int counter = 0; counter < NR_COMPARE_COUNTERS && !why; counter++) {
		if (counter == WITNESS || events->why[counter])
			continue;
		why = open_counter(events, set, counter);
		if (why && first && why != REASON_EXITED && why != REASON_NO_DESCRIPTORS) {
			close_counter(set, counter);
			events->why[counter] = why;
			why = REASON_NONE;
		}
	}
	return why;
}

static enum reason add_thread(struct compare_events *events, int tid)
{
	struct event_set set = { .tid = tid };
	enum reason why;

	for (int counter = 0; counter < NR_COMPARE_COUNTERS; counter++)
		for (int i = 0; i < MAX_PMUS; i++)
			set.fds[counter][i] = -1;
	why = open_set(events, &set);
	if (why)
		close_set(&set);
	else
		*ARRAY_APPEND(events->sets, events->nr_sets) = set;
	return why;
}

static void begin(struct compare_events *events, const struct pmu_plan *plan)
{
	*events = (struct compare_events){ .plan = *plan, .inherits = true };
	events->plan.events[COMPARE_SWITCHES][0] =
		(struct pmu_event){ .exists = true,
				    .type = PERF_TYPE_SOFTWARE,
				    .config = PERF_COUNT_SW_CONTEXT_SWITCHES,
				    .scale = 1 };
	events->plan.events[COMPARE_MIGRATIONS][0] = events->plan.events[COMPARE_SWITCHES][0];
	events->plan.events[COMPARE_MIGRATIONS][0].config = PERF_COUNT_SW_CPU_MIGRATIONS;
	descriptors_raise_limit();
}

static enum reason final_reason(const struct compare_events *events, enum compare_counter counter)
{
	if (counter == COMPARE_SWITCHES || counter == COMPARE_MIGRATIONS) {
		if (events->user_only)
			return REASON_USER_ONLY;
		return events->whole ? events->why[counter] : REASON_NOT_COUNTED;
	}
	if (events->why[COMPARE_CYCLES] == REASON_NO_PMU)
		return REASON_NO_PMU;
	return pmu_plan_is_even(&events->plan, counter) ? events->why[counter] : REASON_UNSUPPORTED;
}

static void conclude(struct compare_events *events, enum reason failure)
{
	events->whole = events->nr_sets && events->inherits && !failure;
	for (enum compare_counter i = 0; i < NR_COMPARE_COUNTERS; i++)
		events->why[i] = events->nr_sets ? final_reason(events, i)
				 : failure	 ? failure
						 : REASON_EXITED;
	ARRAY_SORT(events->sets, events->nr_sets, order_by_int);
}

void compare_events_follow(struct compare_events *events, const struct pmu_plan *plan, int pid)
{
	begin(events, plan);
	events->for_command = true;
	conclude(events, add_thread(events, pid));
}

void compare_events_try(struct compare_events *events, const struct pmu_plan *plan)
{
	begin(events, plan);
	conclude(events, add_thread(events, 0));
}

struct ranked_thread {
	int tid;
	uint64_t run_ns;
};

static int busiest_first(const void *a, const void *b)
{
	return ORDER(((const struct ranked_thread *)b)->run_ns,
		     ((const struct ranked_thread *)a)->run_ns);
}

/* Stops at the first thread that is there and cannot be counted. */
static enum reason add_threads(struct compare_events *events, int pid, const struct id_list *tids,
			       bool ranked)
{
	struct ranked_thread *threads = xcalloc(tids->count + 1, sizeof(*threads));
	enum reason why = REASON_NONE;

	for (size_t i = 0; i < tids->count; i++) {
		threads[i].tid = tids->ids[i];
		if (ranked)
			kfile_read_number(&threads[i].run_ns, "/proc/%d/task/%d/schedstat", pid,
					  tids->ids[i]);
	}
	if (ranked)
		ARRAY_SORT(threads, tids->count, busiest_first);
	for (size_t i = 0; i < tids->count && !why; i++) {
		why = add_thread(events, threads[i].tid);
		if (why == REASON_EXITED)
			why = REASON_NONE;
	}
	free(threads);
	return why;
}

static void find_newborn(struct id_list *born, int pid, const struct id_list *before)
{
	size_t count = 0;

	kfile_list(born, "", "/proc/%d/task", pid);
	for (size_t i = 0; i < born->count; i++)
		if (!ARRAY_FIND(&born->ids[i], before->ids, before->count, order_by_int))
			born->ids[count++] = born->ids[i];
	born->count = count;
}

/* Starts again if a thread was born meanwhile, or to spend scarce descriptors on the busiest. */
void compare_events_attach(struct compare_events *events, const struct pmu_plan *plan, int pid,
			   bool leave_half)
{
	struct id_list tids = { 0 };
	enum reason why = REASON_NONE;

	for (int attempt = 1;; attempt++) {
		const bool ranked = why == REASON_NO_DESCRIPTORS;

		begin(events, plan);
		events->leave_half = leave_half;
		kfile_list(&tids, "", "/proc/%d/task", pid);
		why = add_threads(events, pid, &tids, ranked);
		find_newborn(&events->doubtful, pid, &tids);
		if (attempt == ATTACH_ATTEMPTS ||
		    (why ? ranked || why != REASON_NO_DESCRIPTORS : !events->doubtful.count))
			break;
		compare_events_close(events);
	}
	conclude(events, why);
	free(tids.ids);
}

void compare_events_close(struct compare_events *events)
{
	for (size_t i = 0; i < events->nr_sets; i++)
		close_set(&events->sets[i]);
	free(events->sets);
	free(events->doubtful.ids);
	*events = (struct compare_events){ 0 };
}

int compare_events_covered(const struct compare_events *events, const struct id_list *tids)
{
	const struct id_list *doubtful = &events->doubtful;
	int covered = 0;

	for (size_t i = 0; i < tids->count; i++) {
		if (events->whole)
			covered += !ARRAY_FIND(&tids->ids[i], doubtful->ids, doubtful->count,
					       order_by_int);
		else
			covered += !!ARRAY_FIND(&tids->ids[i], events->sets, events->nr_sets,
						order_by_int);
	}
	return covered;
}

static void read_counter(const struct compare_events *events, struct event_set *set, int counter,
			 struct compare_count *count)
{
	struct perf_count now[MAX_PMUS] = { 0 };

	for (int i = 0; i < MAX_PMUS; i++) {
		if (set->fds[counter][i] < 0)
			continue;
		now[i] = perf_read(set->fds[counter][i]);
		if (now[i].why)
			return;
		now[i].count *= events->plan.events[counter][i].scale;
	}
	compare_count_add(count, set->last[counter], now, MAX_PMUS);
	for (int i = 0; i < MAX_PMUS; i++)
		set->last[counter][i] = now[i];
}

static bool is_ours(const struct compare_events *events, enum compare_counter counter)
{
	return !events->why[counter] && events->plan.events[counter][0].exists;
}

uint64_t compare_events_read(struct compare_events *events, struct compare_count *counts,
			     uint64_t cpu_ns, bool partial)
{
	struct compare_count unused = { 0 };
	struct compare_count *witness = events->why[WITNESS] ? &unused : &counts[WITNESS];
	const uint64_t start_ns = witness->raw.enabled_ns;
	uint64_t seen_ns;

	for (size_t thread = 0; thread < events->nr_sets; thread++) {
		struct event_set *set = &events->sets[thread];
		const uint64_t before_ns = witness->raw.enabled_ns;

		read_counter(events, set, WITNESS, witness);
		/* A thread that slept costs one read. */
		if (witness->raw.enabled_ns == before_ns)
			continue;
		for (enum compare_counter i = 0; i < NR_COMPARE_COUNTERS; i++)
			if (i != WITNESS && is_ours(events, i))
				read_counter(events, set, (int)i, &counts[i]);
	}
	seen_ns = witness->raw.enabled_ns - start_ns;
	/* The kernel also takes the events, silently, from a task that executes a set-ID file. */
	partial |= !events->whole || 2 * seen_ns + CLOCK_SLACK_NS < cpu_ns;
	for (enum compare_counter i = 0; i < NR_COMPARE_COUNTERS; i++) {
		if (compare_counter_is_hardware(i))
			counts[i].raw.why = events->why[i];
		if (partial && is_ours(events, i))
			counts[i].raw.enabled_ns += clamped_delta(seen_ns, cpu_ns);
	}
	return seen_ns;
}
