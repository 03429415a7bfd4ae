/* SPDX-License-Identifier: MIT */
/* What /sys/bus/event_source/devices says of the PMUs that count for CPU cores. */
#ifndef SCHEDTOP_COLLECT_PERF_PMU_SYSFS_H
#define SCHEDTOP_COLLECT_PERF_PMU_SYSFS_H

#include "collect/perf/pmu.h"
#include "parse/scan.h"

struct pmu {
	char name[64];
	uint32_t type;
	struct cpumask cpus; /* empty if it serves them all */
};

/* Fills up to MAX_PMUS, in order of type, and says how many. */
size_t pmu_list(struct pmu *pmus);

/* Both give an event that does not exist if it cannot be encoded. @terms: "event=0xa3,umask=4". */
struct pmu_event pmu_encode(const struct pmu *pmu, const char *terms);
struct pmu_event pmu_named_event(const struct pmu *pmu, const char *name);

#endif
