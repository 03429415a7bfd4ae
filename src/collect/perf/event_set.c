// SPDX-License-Identifier: MIT
#include "collect/perf/event_set.h"

#include <string.h>
#include <unistd.h>

#include "collect/descriptors.h"
#include "collect/perf/perf.h"

void event_set_init(struct event_set *set, int tid, int cpu)
{
	*set = (struct event_set){ .tid = tid, .cpu = cpu };
	memset(set->fds, -1, sizeof(set->fds));
}

static void close_counter(struct event_set *set, int counter)
{
	for (int i = 0; i < MAX_PMUS; i++) {
		if (set->fds[counter][i] >= 0)
			close(set->fds[counter][i]);
		set->fds[counter][i] = -1;
	}
}

void event_set_close(struct event_set *set)
{
	for (int counter = NR_COMPARE_COUNTERS; counter--;)
		close_counter(set, counter);
}

static struct perf_event_attr attributes(const struct pmu_event *event,
					 const struct event_settings *settings)
{
	return (struct perf_event_attr){
		.type = event->type,
		.config = event->config,
		.read_format = PERF_READ_TIMES,
		.disabled = settings->from_exec,
		.enable_on_exec = settings->from_exec,
		.inherit = settings->inherits,
		.inherit_thread = settings->inherits && !settings->children,
		.exclude_kernel = settings->user_only,
		.exclude_hv = settings->user_only,
	};
}

static enum reason open_event(struct event_set *set, const struct event_settings *settings,
			      int counter, int pmu)
{
	const struct pmu_event *event = &settings->plan.events[counter][pmu];
	const int group = event->leader ? set->fds[event->leader][pmu] : -1;
	struct perf_event_attr attr = attributes(event, settings);
	int *fd = &set->fds[counter][pmu];
	enum reason why;

	if (event->leader && group < 0)
		return REASON_UNSUPPORTED;
	*fd = perf_open(&attr, set->tid, set->cpu, group, &why);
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
		if (set->fds[counter][i] < 0)
			continue;
		now[i] = perf_read(set->fds[counter][i]);
		if (now[i].why)
			return false;
		now[i].count *= plan->events[counter][i].scale;
	}
	compare_count_add(count, set->last[counter], now, MAX_PMUS);
	memcpy(set->last[counter], now, sizeof(now));
	return true;
}
