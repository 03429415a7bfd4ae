/* SPDX-License-Identifier: MIT */
/* Takes samples of this machine, or of the one under --sysroot. */
#ifndef SCHEDTOP_COLLECT_COLLECTOR_H
#define SCHEDTOP_COLLECT_COLLECTOR_H

#include "collect/perf/cpu_events.h"
#include "collect/proc/cgroups.h"
#include "collect/proc/system.h"
#include "collect/proc/tasks.h"
#include "collect/switches/switch_rings.h"

struct collector {
	uint64_t sequence;
	struct topology *topology;
	struct cpumask online; /* when the topology was read */
	struct system_reader system;
	struct cpu_events events;
	struct task_reader tasks;
	struct cgroup_reader cgroups;
	/* Each of these is collected from while it is set, and closed with the collector. */
	struct switch_rings *rings;
	struct compare_probe *probe;
};

/* @selection says which isolated CPUs and sleeping processes were asked for. */
void collector_open(struct collector *collector, const struct selection *selection);
struct sample *collector_poll(struct collector *collector, struct error *error);
void collector_close(struct collector *collector);

#endif
