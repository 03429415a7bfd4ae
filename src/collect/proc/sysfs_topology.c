// SPDX-License-Identifier: MIT
#include "collect/proc/sysfs_topology.h"

#include <stdlib.h>

#include "base/memory.h"
#include "collect/kfile.h"

#define CPU_DIRECTORY "/sys/devices/system/cpu"

enum {
	FULL_CAPACITY = 1024
};

/* A container may show all of the host in /sys and only some of it in /proc, so clip. */
static const struct cpumask *clipped(struct cpumask *cpus, const struct cpumask *online, int id)
{
	cpumask_and(cpus, online);
	return cpumask_has(cpus, id) ? cpumask_intern(cpus) : NULL;
}

static void read_siblings(struct topology_cpu *cpu, const struct cpumask *online)
{
	static const char *const files[NR_TOPOLOGY_LEVELS] = {
		[TOPOLOGY_CORE] = "thread_siblings_list",
		[TOPOLOGY_CLUSTER] = "cluster_cpus_list",
		[TOPOLOGY_BOOK] = "book_siblings_list",
		[TOPOLOGY_DRAWER] = "drawer_siblings_list",
		[TOPOLOGY_PACKAGE] = "core_siblings_list",
	};
	struct cpumask cpus;

	for (int level = 0; level < NR_TOPOLOGY_LEVELS; level++)
		if (files[level] && kfile_read_cpus(&cpus, CPU_DIRECTORY "/cpu%d/topology/%s",
						    cpu->id, files[level]))
			cpu->shares[level] = clipped(&cpus, online, cpu->id);
}

/* Caches are numbered from the nearest outwards. */
static void read_last_cache(struct topology_cpu *cpu, const struct cpumask *online,
			    struct id_list *caches)
{
	struct cpumask cpus;

	if (kfile_list(caches, "index", CPU_DIRECTORY "/cpu%d/cache", cpu->id) && caches->count &&
	    kfile_read_cpus(&cpus, CPU_DIRECTORY "/cpu%d/cache/index%d/shared_cpu_list", cpu->id,
			    caches->ids[caches->count - 1]))
		cpu->shares[TOPOLOGY_CACHE] = clipped(&cpus, online, cpu->id);
}

static void read_nodes(struct topology *topology, const struct cpumask *online,
		       struct id_list *nodes)
{
	kfile_list(nodes, "node", "/sys/devices/system/node");
	for (size_t i = 0; i < nodes->count && nodes->ids[i] < MAX_CPUS; i++) {
		struct cpumask cpus;

		if (!kfile_read_cpus(&cpus, "/sys/devices/system/node/node%d/cpulist",
				     nodes->ids[i]))
			continue;
		for (size_t k = 0; k < topology->nr_cpus; k++) {
			struct topology_cpu *cpu = &topology->cpus[k];

			if (!cpumask_has(&cpus, cpu->id))
				continue;
			cpu->node = nodes->ids[i];
			cpu->shares[TOPOLOGY_NODE] = clipped(&cpus, online, cpu->id);
		}
	}
}

/* Intel's hybrids may give all cores one capacity, or P-cores several; their PMUs are surer. */
static void read_core_types(struct topology *topology)
{
	static const char *const pmus[] = { "cpu_core", "cpu_atom", "cpu_lowpower" };

	for (size_t type = 0; type < ARRAY_SIZE(pmus); type++) {
		struct cpumask cpus;

		if (!kfile_read_cpus(&cpus, "/sys/bus/event_source/devices/%s/cpus", pmus[type]))
			continue;
		for (size_t i = 0; i < topology->nr_cpus; i++)
			if (cpumask_has(&cpus, topology->cpus[i].id))
				topology->cpus[i].capacity = FULL_CAPACITY >> type;
	}
}

static void read_set(struct cpumask *cpus, const char *name)
{
	if (!kfile_read_cpus(cpus, CPU_DIRECTORY "/%s", name))
		*cpus = (struct cpumask){ 0 };
}

struct topology *sysfs_read_topology(const struct cpumask *online)
{
	struct topology *topology = topology_new();
	struct id_list scratch = { 0 };

	cpumask_for_each(id, online) {
		struct topology_cpu *cpu = ARRAY_APPEND(topology->cpus, topology->nr_cpus);
		uint64_t capacity;

		*cpu = (struct topology_cpu){ .id = id, .node = -1 };
		read_siblings(cpu, online);
		read_last_cache(cpu, online, &scratch);
		if (kfile_read_number(&capacity, CPU_DIRECTORY "/cpu%d/cpu_capacity", id))
			cpu->capacity = (int)MIN(capacity, FULL_CAPACITY);
	}
	read_nodes(topology, online, &scratch);
	read_core_types(topology);
	read_set(&topology->isolated, "isolated");
	read_set(&topology->tickless, "nohz_full");
	free(scratch.ids);
	return topology;
}
