// SPDX-License-Identifier: MIT
#include "model/sample/topology.h"

#include <stdlib.h>
#include <string.h>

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

const struct topology_cpu *topology_cpu(const struct topology *topology, int id)
{
	return ARRAY_FIND(&id, topology->cpus, topology->nr_cpus, order_by_int);
}

int topology_count_nodes(const struct topology *topology)
{
	struct cpumask nodes = { 0 };

	for (size_t i = 0; i < topology->nr_cpus; i++)
		if (topology->cpus[i].node >= 0)
			cpumask_add(&nodes, topology->cpus[i].node);
	return cpumask_count(&nodes);
}

bool domain_name_is_known(const char *name)
{
	return strncmp(name, UNNAMED_DOMAIN, strlen(UNNAMED_DOMAIN)) != 0;
}

static bool package_has_several_nodes(const struct topology_cpu *cpu)
{
	const struct cpumask *node = cpu->shares[TOPOLOGY_NODE];
	const struct cpumask *package = cpu->shares[TOPOLOGY_PACKAGE];

	return node && package && cpumask_count(package) > cpumask_count(node);
}

const char *domain_name_of_level(const struct topology_cpu *cpu, enum topology_level level)
{
	static const char *const names[NR_TOPOLOGY_LEVELS] = {
		[TOPOLOGY_CORE] = "SMT",    [TOPOLOGY_CLUSTER] = "CLS",	  [TOPOLOGY_CACHE] = "MC",
		[TOPOLOGY_BOOK] = "BOOK",   [TOPOLOGY_DRAWER] = "DRAWER", [TOPOLOGY_NODE] = "PKG",
		[TOPOLOGY_PACKAGE] = "PKG",
	};

	/* sysfs has clusters even where the scheduler has no level for them. */
	if (level == TOPOLOGY_CLUSTER && cpu->shares[level] == cpu->shares[TOPOLOGY_CACHE])
		level = TOPOLOGY_CACHE;
	if (level >= TOPOLOGY_NODE && package_has_several_nodes(cpu))
		return level == TOPOLOGY_NODE ? "NODE" : "NUMA";
	return names[level];
}

/* Domains are clipped to their partition, which is the span of the CPU's topmost one. */
const char *domain_name_of_span(const struct topology_cpu *cpu, const struct cpumask *span,
				const struct cpumask *partition)
{
	struct cpumask other_nodes = *span;

	for (int level = 0; level < NR_TOPOLOGY_LEVELS; level++) {
		struct cpumask clipped;

		if (!cpu->shares[level])
			continue;
		clipped = *cpu->shares[level];
		cpumask_and(&clipped, partition);
		if (cpumask_equal(&clipped, span))
			return domain_name_of_level(cpu, (enum topology_level)level);
	}
	if (!cpu->shares[TOPOLOGY_NODE])
		return NULL;
	cpumask_remove(&other_nodes, cpu->shares[TOPOLOGY_NODE]);
	return cpumask_empty(&other_nodes) ? NULL : "NUMA";
}
