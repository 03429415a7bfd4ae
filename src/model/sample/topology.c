// SPDX-License-Identifier: MIT
#include "model/sample/topology.h"

#include <stdlib.h>

#include "base/memory.h"

struct topology *topology_new(void)
{
	return topology_hold(xcalloc(1, sizeof(struct topology)));
}

struct topology *topology_hold(struct topology *topology)
{
	topology->references++;
	return topology;
}

void topology_release(struct topology *topology)
{
	if (!topology || --topology->references)
		return;
	free(topology->cpus);
	free(topology);
}

static int by_id(const void *id, const void *cpu)
{
	return ORDER(*(const int *)id, ((const struct topology_cpu *)cpu)->id);
}

const struct topology_cpu *topology_cpu(const struct topology *topology, int id)
{
	return ARRAY_FIND(&id, topology->cpus, topology->nr_cpus, by_id);
}

int topology_count_nodes(const struct topology *topology)
{
	struct cpumask nodes = { 0 };

	for (size_t i = 0; i < topology->nr_cpus; i++)
		if (topology->cpus[i].node >= 0)
			cpumask_add(&nodes, topology->cpus[i].node);
	return cpumask_count(&nodes);
}
