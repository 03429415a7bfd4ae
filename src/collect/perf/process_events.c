// SPDX-License-Identifier: MIT
#include "collect/perf/process_events.h"

#include <errno.h>
#include <stdlib.h>

#include "base/memory.h"
#include "collect/descriptors.h"
#include "collect/perf/chosen_events.h"

/* This event opens wherever perf does, and its enabled time is the thread's CPU time. */
#define REFERENCE COMPARE_SWITCHES
/* A process's clock can lag perf's by a tick a thread. */
#define CLOCK_SLACK_NS (50 * NS_PER_MS)

enum {
	ATTACH_ATTEMPTS = 4
};

/* Asks for less until the kernel agrees. Before Linux 5.13, inheriting takes in children too. */
static enum reason negotiate(struct event_settings *settings, struct event_set *set)
{
	for (;;) {
		const enum reason why = event_set_open(set, settings, REFERENCE);

		if (why == REASON_DENIED && !settings->user_only)
			settings->user_only = true;
		else if (why == REASON_UNSUPPORTED && errno == EINVAL && settings->inherits &&
			 !settings->children)
			settings->inherits = false;
		else
			return why;
	}
}

/* The first set shows which events there are. Every other must then have the same. */
static enum reason open_set(struct compare_events *events, struct event_set *set)
{
	struct event_settings *settings = &events->settings;
	const bool first = !events->nr_sets;
	enum reason why =
		first ? negotiate(settings, set) : event_set_open(set, settings, REFERENCE);

	for (int counter = 0; counter < settings->plan.nr_counters && !why; counter++) {
		if (counter == REFERENCE || events->why[counter])
			continue;
		why = event_set_open(set, settings, counter);
		if (why && first && why != REASON_EXITED && why != REASON_NO_DESCRIPTORS) {
			events->why[counter] = why;
			why = REASON_NONE;
		}
	}
	return why;
}

static enum reason add_set(struct compare_events *events, int tid, int cpu)
{
	struct event_set set;
	enum reason why;

	event_set_init(&set, &events->settings.plan, tid, cpu);
	why = open_set(events, &set);
	if (why)
		event_set_close(&set);
	else
		*ARRAY_APPEND(events->sets, events->nr_sets) = set;
	return why;
}

static void begin(struct compare_events *events, const struct pmu_plan *plan, bool children)
{
	struct pmu_plan *own = &events->settings.plan;

	*events = (struct compare_events){
		.settings = { .plan = *plan, .inherits = true, .children = children }
	};
	own->events[COMPARE_SWITCHES][0] = pmu_software_event(PERF_COUNT_SW_CONTEXT_SWITCHES);
	own->events[COMPARE_MIGRATIONS][0] = pmu_software_event(PERF_COUNT_SW_CPU_MIGRATIONS);
	chosen_events_plan(own);
	descriptors_raise_limit();
}

static enum reason final_reason(const struct compare_events *events, int counter)
{
	const struct pmu_plan *plan = &events->settings.plan;

	if (counter == COMPARE_SWITCHES || counter == COMPARE_MIGRATIONS) {
		if (events->settings.user_only)
			return REASON_USER_ONLY;
		return events->whole ? events->why[counter] : REASON_NOT_COUNTED;
	}
	if (counter >= NR_COMPARE_COUNTERS &&
	    (!events->why[counter] || plan->events[counter][0].on_any_core))
		return pmu_plan_has(plan, counter) ? events->why[counter] : REASON_NOT_RECORDED;
	if (events->why[COMPARE_CYCLES] == REASON_NO_PMU)
		return REASON_NO_PMU;
	return counter >= NR_COMPARE_COUNTERS ||
			       pmu_plan_is_even(plan, (enum compare_counter)counter)
		       ? events->why[counter]
		       : REASON_UNSUPPORTED;
}

static bool is_counted(const struct compare_events *events, int counter)
{
	return !events->why[counter] && pmu_plan_has(&events->settings.plan, counter);
}

/* The clocks run on in the kernel, whatever is excluded. */
static bool lost_the_kernel(const struct compare_events *events, int counter)
{
	const struct pmu_event *event = &events->settings.plan.events[counter][0];

	return is_counted(events, counter) && !pmu_event_is_clock(event) &&
	       event_falls_back_to_user(event, &events->settings);
}

static void conclude(struct compare_events *events, enum reason failure)
{
	/* A cgroup's events need no inheritance to count the tasks that join it. */
	events->whole = events->nr_sets && !failure &&
			(events->settings.inherits || events->sets[0].cpu >= 0);
	for (int i = 0; i < events->settings.plan.nr_counters; i++) {
		events->why[i] = events->nr_sets ? final_reason(events, i)
				 : failure	 ? failure
						 : REASON_EXITED;
		events->user_only |= lost_the_kernel(events, i);
	}
	ARRAY_SORT(events->sets, events->nr_sets, order_by_int);
}

void compare_events_follow(struct compare_events *events, const struct pmu_plan *plan, int pid)
{
	begin(events, plan, true);
	conclude(events, add_set(events, pid, -1));
}

void compare_events_try(struct compare_events *events, const struct pmu_plan *plan)
{
	begin(events, plan, false);
	conclude(events, add_set(events, 0, -1));
}

void compare_events_attach_cgroup(struct compare_events *events, const struct pmu_plan *plan,
				  int directory, const struct cpumask *online)
{
	enum reason why = REASON_NONE;

	begin(events, plan, true);
	events->settings.inherits = false;
	for (int cpu = cpumask_next(online, 0); cpu >= 0 && !why;
	     cpu = cpumask_next(online, cpu + 1))
		why = add_set(events, directory, cpu);
	/* Unlike the busiest threads, some of the CPUs are no sample of the rest. */
	while (why && events->nr_sets)
		event_set_close(&events->sets[--events->nr_sets]);
	conclude(events, why);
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
static enum reason add_threads(struct compare_events *events, const struct id_list *tids,
			       bool ranked)
{
	struct ranked_thread *threads = xcalloc(tids->count + 1, sizeof(*threads));
	enum reason why = REASON_NONE;

	for (size_t i = 0; i < tids->count; i++) {
		threads[i].tid = tids->ids[i];
		if (ranked)
			kfile_read_number(&threads[i].run_ns, "/proc/%d/task/%d/schedstat",
					  tids->ids[i], tids->ids[i]);
	}
	if (ranked)
		ARRAY_SORT(threads, tids->count, busiest_first);
	for (size_t i = 0; i < tids->count && !why; i++) {
		why = add_set(events, threads[i].tid, -1);
		if (why == REASON_EXITED)
			why = REASON_NONE;
	}
	free(threads);
	return why;
}

static void keep_newborn(struct id_list *born, const struct id_list *before)
{
	size_t count = 0;

	for (size_t i = 0; i < born->count; i++)
		if (!ARRAY_FIND(&born->ids[i], before->ids, before->count, order_by_int))
			born->ids[count++] = born->ids[i];
	born->count = count;
}

/* Starts again if a thread was born meanwhile, or to spend scarce descriptors on the busiest. */
static void attach(struct compare_events *events, const struct pmu_plan *plan, list_threads_fn list,
		   void *context, bool children, bool leave_half)
{
	struct id_list tids = { 0 };
	enum reason why = REASON_NONE;

	for (int attempt = 1;; attempt++) {
		const bool ranked = why == REASON_NO_DESCRIPTORS;

		begin(events, plan, children);
		events->settings.leave_half = leave_half;
		list(context, &tids);
		why = add_threads(events, &tids, ranked);
		list(context, &events->doubtful);
		keep_newborn(&events->doubtful, &tids);
		if (attempt == ATTACH_ATTEMPTS ||
		    (why ? ranked || why != REASON_NO_DESCRIPTORS : !events->doubtful.count))
			break;
		compare_events_close(events);
	}
	conclude(events, why);
	free(tids.ids);
}

static void list_process(void *pid, struct id_list *tids)
{
	kfile_list(tids, "", "/proc/%d/task", *(const int *)pid);
}

void compare_events_attach(struct compare_events *events, const struct pmu_plan *plan, int pid,
			   bool leave_half)
{
	attach(events, plan, list_process, &pid, false, leave_half);
}

void compare_events_attach_tree(struct compare_events *events, const struct pmu_plan *plan,
				list_threads_fn list, void *context, bool leave_half)
{
	attach(events, plan, list, context, true, leave_half);
}

void compare_events_close(struct compare_events *events)
{
	for (size_t i = 0; i < events->nr_sets; i++)
		event_set_close(&events->sets[i]);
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

uint64_t compare_events_read(struct compare_events *events, struct compare_count *counts,
			     uint64_t cpu_ns, bool partial)
{
	const struct pmu_plan *plan = &events->settings.plan;
	struct compare_count unused = { 0 };
	struct compare_count *reference = events->why[REFERENCE] ? &unused : &counts[REFERENCE];
	const uint64_t start_ns = reference->raw.enabled_ns;
	uint64_t seen_ns;

	for (size_t thread = 0; thread < events->nr_sets; thread++) {
		struct event_set *set = &events->sets[thread];
		const uint64_t before_ns = reference->raw.enabled_ns;

		event_set_read(set, plan, REFERENCE, reference);
		/* A thread that slept costs one read. */
		if (reference->raw.enabled_ns == before_ns)
			continue;
		for (int i = 0; i < plan->nr_counters; i++)
			if (i != REFERENCE && is_counted(events, i) &&
			    !event_set_read(set, plan, i, &counts[i]))
				counts[i].raw.enabled_ns += reference->raw.enabled_ns - before_ns;
	}
	seen_ns = reference->raw.enabled_ns - start_ns;
	/* The kernel also takes the events, silently, from a task that executes a set-ID file. */
	partial |= !events->whole || 2 * seen_ns + CLOCK_SLACK_NS < cpu_ns;
	for (int i = 0; i < plan->nr_counters; i++) {
		if (compare_counter_is_hardware(i))
			counts[i].raw.why = events->why[i];
		if (partial && is_counted(events, i))
			counts[i].raw.enabled_ns += clamped_delta(seen_ns, cpu_ns);
	}
	return seen_ns;
}
