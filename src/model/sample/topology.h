/* SPDX-License-Identifier: MIT */
/* Which CPUs share a core, a cache or a node. Samples share one until a CPU comes or goes. */
#ifndef SCHEDTOP_MODEL_SAMPLE_TOPOLOGY_H
#define SCHEDTOP_MODEL_SAMPLE_TOPOLOGY_H

#include "base/cpumask.h"

/* From the nearest neighbours outwards. */
enum topology_level {
	TOPOLOGY_CORE,
	TOPOLOGY_CLUSTER,
	TOPOLOGY_CACHE, /* the last level of cache */
	TOPOLOGY_BOOK,
	TOPOLOGY_DRAWER,
	TOPOLOGY_NODE,
	TOPOLOGY_PACKAGE,
	NR_TOPOLOGY_LEVELS
};

struct topology_cpu {
	int id;
	int node;     /* -1 if unknown */
	int capacity; /* tells core types apart, and means nothing more; 0 if unknown */
	const struct cpumask *shares[NR_TOPOLOGY_LEVELS]; /* interned; NULL if unknown */
};

struct topology {
	unsigned int references;
	struct topology_cpu *cpus; /* by id */
	size_t nr_cpus;
	struct cpumask isolated; /* isolcpus: left out of load balancing */
	struct cpumask tickless; /* nohz_full */
};

struct topology *topology_new(void);
struct topology *topology_hold(struct topology *topology);
void topology_release(struct topology *topology);

/* NULL for a CPU that sysfs did not describe. */
const struct topology_cpu *topology_cpu(const struct topology *topology, int id);
/* 0 if unknown. */
int topology_count_nodes(const struct topology *topology);

/* A domain that has no name gets this, with its level. */
#define UNNAMED_DOMAIN "domain"

/* Whether a name says what the CPUs share, where "domain1" does not. */
bool domain_name_is_known(const char *name);
/* The kernel's name for a domain of this level of the CPU's topology. */
const char *domain_name_of_level(const struct topology_cpu *cpu, enum topology_level level);
/* The name of the level that has this span, or NULL. */
const char *domain_name_of_span(const struct topology_cpu *cpu, const struct cpumask *span,
				const struct cpumask *partition);

#endif
