// SPDX-License-Identifier: MIT
#include "model/sample/topology.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/intern.h"
#include "base/map.h"
#include "base/memory.h"
#include "model/sample/sample.h"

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

#define UNKNOWN_PREFIX "domain"

bool domain_name_is_known(const char *name)
{
	return strncmp(name, UNKNOWN_PREFIX, strlen(UNKNOWN_PREFIX)) != 0;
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
static const char *name_from_topology(const struct topology_cpu *cpu, const struct cpumask *span,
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

/*
 * Gives each span the highest level at which any CPU has it. A CPU that lacks a lower level, such
 * as SMT, would otherwise give the same span a different number.
 */
static void number_spans(const struct sample *sample, struct map *numbers)
{
	for (size_t i = 0; i < sample->nr_cpus; i++) {
		for (size_t level = 0; level < sample->cpus[i].nr_domains; level++) {
			const uintptr_t span = (uintptr_t)sample->cpus[i].domains[level].span;
			size_t highest;

			if (!map_get(numbers, span, &highest) || highest < level)
				map_set(numbers, span, level);
		}
	}
}

static void name_domain(const struct sample *sample, const struct cpu_sample *cpu,
			struct domain_sample *domain, struct map *numbers)
{
	const struct topology_cpu *place = topology_cpu(sample->topology, cpu->id);
	const struct cpumask *partition = cpu->domains[cpu->nr_domains - 1].span;
	const char *name = place ? name_from_topology(place, domain->span, partition) : NULL;
	char numbered[32];
	size_t number = 0;

	domain->inferred = name != NULL;
	if (!name) {
		if (!numbers->count)
			number_spans(sample, numbers);
		map_get(numbers, (uintptr_t)domain->span, &number);
		snprintf(numbered, sizeof(numbered), UNKNOWN_PREFIX "%zu", number);
		name = numbered;
	}
	domain->name = intern_text(name);
}

void domain_names_infer(struct sample *sample)
{
	struct map numbers = { 0 };

	for (struct cpu_sample *cpu = sample->cpus; cpu < ARRAY_END(sample->cpus, sample->nr_cpus);
	     cpu++)
		for (size_t level = 0; level < cpu->nr_domains; level++)
			if (!cpu->domains[level].name)
				name_domain(sample, cpu, &cpu->domains[level], &numbers);
	map_free(&numbers);
}
