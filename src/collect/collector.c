// SPDX-License-Identifier: MIT
#include "collect/collector.h"

#include "base/clock.h"
#include "base/memory.h"
#include "collect/compare/probe.h"
#include "collect/descriptors.h"
#include "collect/proc/sysfs_topology.h"
#include "model/sample/domain_names.h"

void collector_open(struct collector *collector, const struct selection *selection)
{
	*collector = (struct collector){ .events.asked_for = selection->cpus };
	descriptors_raise_limit();
	system_open(&collector->system);
	cgroups_open(&collector->cgroups);
	tasks_open(&collector->tasks, selection);
}

static void follow_hotplug(struct collector *collector, struct sample *sample)
{
	const struct cpumask online = sample_online(sample);

	if (cpumask_equal(&online, &collector->online))
		return;
	collector->online = online;
	topology_release(collector->topology);
	topology_release(sample->topology);
	collector->topology = sysfs_read_topology(&online);
	sample->topology = topology_hold(collector->topology);
}

/* What is quick to read goes first, so that it lies closest to the sample's time. */
struct sample *collector_poll(struct collector *collector, struct error *error)
{
	struct sample *sample = sample_new(collector->topology);

	sample->sequence = collector->sequence++;
	if (system_read(&collector->system, sample, error)) {
		sample_release(sample);
		return NULL;
	}
	follow_hotplug(collector, sample);
	collector->events.count_switches = collector->rings;
	if (collector->probe) {
		sample->compare = xcalloc(1, sizeof(*sample->compare));
		compare_probe_read(collector->probe, sample->compare);
	}
	if (!kfile_is_foreign())
		cpu_events_read(&collector->events, sample);
	/* Before the scan, which forgets the names of tasks that have gone. */
	if (collector->rings)
		switch_rings_drain(collector->rings, sample->monotonic_ns);
	tasks_read(&collector->tasks, sample);
	sample->scan_ns = (struct optional){ monotonic_ns() - sample->monotonic_ns, true };
	if (collector->rings) {
		switch_rings_read(collector->rings, sample);
		tasks_add_recorded(&collector->tasks, sample);
	}
	cgroups_read(&collector->cgroups, sample);
	domain_names_infer(sample);
	return sample;
}

void collector_close(struct collector *collector)
{
	if (collector->probe)
		compare_probe_close(collector->probe);
	switch_rings_close(collector->rings);
	cgroups_close(&collector->cgroups);
	tasks_close(&collector->tasks);
	cpu_events_close(&collector->events);
	system_close(&collector->system);
	topology_release(collector->topology);
}
