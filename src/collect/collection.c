// SPDX-License-Identifier: MIT
#include "collect/collection.h"

#include <assert.h>
#include <stdlib.h>

#include "base/memory.h"
#include "collect/descriptors.h"
#include "collect/proc/system.h"

extern const struct collector interrupts_collector, settings_collector, ext_collector,
	system_collector, tasks_collector, command_collector, compare_collector,
	compare_waits_collector, cpu_events_collector, latency_collector, pmu_collector,
	process_infos_collector, cgroups_collector, pressure_collector, tunables_collector,
	priority_collector;

static const struct collector *const collectors[] = {
	&system_collector,	  /* /proc/stat, /proc/schedstat */
	&tasks_collector,	  /* /proc/PID/task */
	&compare_collector,	  /* the processes of --compare */
	&cpu_events_collector,	  /* perf counters on each CPU */
	&latency_collector,	  /* context switches */
	&compare_waits_collector, /* the waits of the sides, from those */
	&pmu_collector,		  /* perf counters on processes */
	&process_infos_collector, /* /proc/PID: parents and users */
	&command_collector,	  /* the descendants of -- COMMAND */
	&cgroups_collector,	  /* the cgroup file system */
	&pressure_collector,	  /* /proc/pressure/cpu */
	&interrupts_collector,	  /* /proc/interrupts, /proc/softirqs */
	&settings_collector,	  /* autogroups, deadline budgets, the real-time limit */
	&ext_collector,		  /* /sys/kernel/sched_ext */
	&tunables_collector,	  /* debugfs */
	&priority_collector,	  /* our own nice value */
};

#define NR_COLLECTORS ARRAY_SIZE(collectors)

void collection_open(struct collection *collection)
{
	descriptors_raise_limit();
	collection->states = xcalloc(NR_COLLECTORS, sizeof(*collection->states));
	for (size_t i = 0; i < NR_COLLECTORS; i++)
		collection->states[i] =
			collectors[i]->open ? collectors[i]->open(collection) : collection;
}

struct sample *collection_poll(struct collection *collection, struct error *error)
{
	struct sample *sample = system_begin_sample(collection->system, error);

	for (size_t i = 0; sample && i < NR_COLLECTORS; i++)
		if (collectors[i]->poll)
			collectors[i]->poll(collection->states[i], sample);
	for (size_t i = 0; sample && i < NR_COLLECTORS; i++)
		if (collectors[i]->scan)
			collectors[i]->scan(collection->states[i], sample);
	return sample;
}

/* In reverse, since a collector may use those before it. */
void collection_close(struct collection *collection)
{
	for (size_t i = NR_COLLECTORS; collection->states && i--;)
		if (collectors[i]->close)
			collectors[i]->close(collection->states[i]);
	free((void *)collection->states);
}

size_t collection_fds(const struct collection *collection, struct pollfd *fds)
{
	size_t count = 0;

	for (size_t i = 0; i < NR_COLLECTORS; i++) {
		if (!collectors[i]->fd)
			continue;
		assert(count < MOST_COLLECTOR_FDS);
		fds[count++] =
			(struct pollfd){ collectors[i]->fd(collection->states[i]), POLLIN, 0 };
	}
	return count;
}

void collection_drain(struct collection *collection, const struct pollfd *fds)
{
	for (size_t i = 0; i < NR_COLLECTORS; i++)
		if (collectors[i]->fd && fds++->revents)
			collectors[i]->drain(collection->states[i]);
}

struct checks collection_check(const struct collection *collection, const struct sample *latest)
{
	struct checks checks = { 0 };

	for (size_t i = 0; i < NR_COLLECTORS; i++)
		if (collectors[i]->check)
			collectors[i]->check(collection->states[i], latest, &checks);
	return checks;
}
