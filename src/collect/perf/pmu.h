/* SPDX-License-Identifier: MIT */
/* The CPUs' performance monitoring units, and which event counts what on each. */
#ifndef SCHEDTOP_COLLECT_PERF_PMU_H
#define SCHEDTOP_COLLECT_PERF_PMU_H

#include <linux/perf_event.h>

#include "base/cpumask.h"
#include "model/sample/compare_sample.h"

enum {
	/* One for each type of core. */
	MAX_PMUS = 4
};

struct pmu_event {
	bool exists;
	bool on_any_core; /* a software event, which is planned for the first PMU only */
	int leader;	  /* the counter whose group it joins; 0 for none */
	uint32_t type;
	uint64_t config;
	uint32_t scale; /* what one count is worth */
};

struct pmu_plan {
	size_t nr_pmus; /* at least 1: only opening an event shows that a machine has none */
	struct cpumask cpus[MAX_PMUS]; /* of each, if there are several */
	struct pmu_event events[NR_COMPARE_COUNTERS][MAX_PMUS];
};

/* Plans the hardware counters, and leaves the others empty. It opens a few to choose among them. */
void pmu_plan(struct pmu_plan *plan);
/* Whether every type of core counts it. */
bool pmu_plan_is_even(const struct pmu_plan *plan, enum compare_counter counter);

static inline struct pmu_event pmu_software_event(uint64_t id)
{
	return (struct pmu_event){ .exists = true,
				   .on_any_core = true,
				   .type = PERF_TYPE_SOFTWARE,
				   .config = id,
				   .scale = 1 };
}

/* A PERF_COUNT_HW_* event as @cpu counts it. This reads sysfs, so it is not for each poll. */
struct pmu_event pmu_cpu_event(int cpu, enum perf_hw_id id);

#endif
