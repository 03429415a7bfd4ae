// SPDX-License-Identifier: MIT
#include "collect/perf/event_set.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "collect/descriptors.h"
#include "collect/perf/perf.h"

void event_set_init(struct event_set *set, const struct pmu_plan *plan, int tid, int cpu)
{
	*set = (struct event_set){ .tid = tid, .cpu = cpu, .nr_counters = plan->nr_counters };
	set->counters = xcalloc((size_t)set->nr_counters, sizeof(*set->counters));
	for (int i = 0; i < set->nr_counters; i++)
		memset(set->counters[i].fds, -1, sizeof(set->counters[i].fds));
}

static void close_counter(struct event_set *set, int counter)
{
	for (int i = 0; i < MAX_PMUS; i++) {
		if (set->counters[counter].fds[i] >= 0)
			close(set->counters[counter].fds[i]);
		set->counters[counter].fds[i] = -1;
	}
}

void event_set_close(struct event_set *set)
{
	for (int counter = set->nr_counters; counter--;)
		close_counter(set, counter);
	free(set->counters);
}

bool event_falls_back_to_user(const struct pmu_event *event, const struct event_settings *settings)
{
	return settings->user_only && !event->modifiers.sets_levels && !event->only_in_kernel;
}

static struct perf_event_attr attributes(const struct pmu_event *event,
					 const struct event_settings *settings, bool leads)
{
	const struct event_modifiers *modifiers = &event->modifiers;
	const bool user_only = event_falls_back_to_user(event, settings);

	return (struct perf_event_attr){
		.type = event->type,
		.config = event->config,
		.config1 = event->config1,
		.config2 = event->config2,
		.read_format = PERF_READ_TIMES,
		.inherit = settings->inherits,
		.inherit_thread = settings->inherits && !settings->children,
		.exclude_user = modifiers->exclude_user,
		.exclude_kernel = modifiers->exclude_kernel || user_only,
		.exclude_hv = modifiers->exclude_hv || user_only,
		.exclude_idle = modifiers->exclude_idle,
		.exclude_host = modifiers->exclude_host,
		.exclude_guest = modifiers->exclude_guest,
		/* The kernel takes these two from a group's leader alone. */
		.pinned = modifiers->pinned && leads,
		.exclusive = modifiers->exclusive && leads,
	};
}

/* The descriptor of the first in its group that has opened, or -1. */
static int find_group(const struct event_set *set, const struct pmu_plan *plan, int counter,
		      int pmu)
{
	const int leader = plan->events[counter][pmu].leader;

	for (int i = leader; leader && i < counter; i++)
		if ((i == leader || plan->events[i][pmu].leader == leader) &&
		    set->counters[i].fds[pmu] >= 0)
			return set->counters[i].fds[pmu];
	return -1;
}

static enum reason open_event(struct event_set *set, const struct event_settings *settings,
			      int counter, int pmu)
{
	const struct pmu_event *event = &settings->plan.events[counter][pmu];
	const int group = find_group(set, &settings->plan, counter, pmu);
	struct perf_event_attr attr = attributes(event, settings, group < 0);
	int *fd = &set->counters[counter].fds[pmu];
	enum reason why;

	/* It would open, and read 0. */
	if (event->only_in_kernel && event->type == PERF_TYPE_SOFTWARE && attr.exclude_kernel)
		return REASON_USER_ONLY;
	/* Other events can do without a leader that did not open, but top-down events cannot. */
	if (event->leader == COMPARE_SLOTS && group < 0)
		return REASON_UNSUPPORTED;
	*fd = perf_open(&attr, set->tid, set->cpu, group, &why);
	if (why == REASON_UNSUPPORTED && group >= 0 && event->modifiers.weak)
		*fd = perf_open(&attr, set->tid, set->cpu, -1, &why);
	if (!why && settings->leave_half && !descriptor_may_keep(2 * *fd))
		return REASON_NO_DESCRIPTORS;
	return why;
}

/* A CPU has one type of core, and the events of the other types do not open on it. */
static bool applies(const struct event_set *set, const struct pmu_plan *plan, int counter, int pmu)
{
	const struct pmu_event *event = &plan->events[counter][pmu];

	return event->exists && (set->cpu < 0 || plan->nr_pmus == 1 || event->on_any_core ||
				 cpumask_has(&plan->cpus[pmu], set->cpu));
}

enum reason event_set_open(struct event_set *set, const struct event_settings *settings,
			   int counter)
{
	enum reason why = REASON_NONE;

	for (int i = 0; i < MAX_PMUS && !why; i++)
		if (applies(set, &settings->plan, counter, i))
			why = open_event(set, settings, counter, i);
	if (why)
		close_counter(set, counter);
	return why;
}

bool event_set_read(struct event_set *set, const struct pmu_plan *plan, int counter,
		    struct compare_count *count)
{
	struct perf_count now[MAX_PMUS] = { 0 };

	for (int i = 0; i < MAX_PMUS; i++) {
		if (set->counters[counter].fds[i] < 0)
			continue;
		now[i] = perf_read(set->counters[counter].fds[i]);
		if (now[i].why)
			return false;
		now[i].count *= plan->events[counter][i].scale;
	}
	compare_count_add(count, set->counters[counter].last, now, MAX_PMUS);
	memcpy(set->counters[counter].last, now, sizeof(now));
	return true;
}
