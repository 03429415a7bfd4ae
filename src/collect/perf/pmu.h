/* SPDX-License-Identifier: MIT */
/*
 * Which hardware event counts each built-in counter on this machine. A hybrid CPU has one PMU
 * (performance monitoring unit) for each type of core, so a plan has an event for each counter and
 * each PMU.
 */
#ifndef SCHEDTOP_COLLECT_PERF_PMU_H
#define SCHEDTOP_COLLECT_PERF_PMU_H

#include <linux/perf_event.h>

#include "collect/perf/pmu_sysfs.h"
#include "model/sample/compare_sample.h"

struct pmu_plan {
	size_t nr_pmus; /* at least 1: only opening an event shows that a machine has none */
	struct cpumask cpus[MAX_PMUS]; /* of each, if there are several */
	int nr_counters;
	struct pmu_event events[MAX_COMPARE_COUNTERS][MAX_PMUS];
};

/* Plans the hardware counters, and leaves the others empty. It opens a few to choose among them. */
void pmu_plan(struct pmu_plan *plan);
/* Whether any type of core counts it. */
bool pmu_plan_has(const struct pmu_plan *plan, int counter);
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

static inline bool pmu_event_is_clock(const struct pmu_event *event)
{
	return event->type == PERF_TYPE_SOFTWARE && (event->config == PERF_COUNT_SW_CPU_CLOCK ||
						     event->config == PERF_COUNT_SW_TASK_CLOCK);
}

/* An event of PERF_TYPE_HARDWARE or PERF_TYPE_HW_CACHE on @pmu, which is one of @nr_pmus. */
struct pmu_event pmu_generic_event(const struct pmu *pmu, size_t nr_pmus, uint32_t type,
				   uint64_t id);
/* A PERF_COUNT_HW_* event as @cpu counts it. This reads sysfs, so it is not for each poll. */
struct pmu_event pmu_cpu_event(int cpu, enum perf_hw_id id);

#endif
