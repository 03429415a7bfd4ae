/* SPDX-License-Identifier: MIT */
/*
 * The machine's PMUs (performance monitoring units) and their events.
 *
 * The first half reads what /sys/bus/event_source/devices says of each PMU, and encodes an event
 * for it. The second plans which event counts each built-in counter. A hybrid CPU has one PMU for
 * each type of core, so a plan has an event for each counter and each PMU.
 */
#ifndef SCHEDTOP_COLLECT_PERF_PMU_H
#define SCHEDTOP_COLLECT_PERF_PMU_H

#include <linux/perf_event.h>

#include "base/cpumask.h"
#include "model/near_match.h"
#include "model/sample/compare_sample.h"
#include "parse/scan.h"

enum {
	/* One for each type of core. */
	MAX_PMUS = 4,
	/* The size of a buffer for an event's name or its list of terms, with the NUL. */
	LONGEST_EVENT = 128
};

struct pmu {
	char name[64];
	uint32_t type;
	bool counts_tasks; /* false for an uncore PMU, such as a memory controller's */
	bool is_core;
	struct cpumask cpus; /* the CPUs that a core PMU serves; empty for all */
};

/* The letters after an event's colon, most of them as fields of struct perf_event_attr. */
struct event_modifiers {
	bool exclude_user, exclude_kernel, exclude_hv, exclude_idle, exclude_host, exclude_guest;
	bool pinned, exclusive;
	bool sets_levels; /* u, k or h was given, so there is no fallback to user mode */
	bool weak;	  /* it may leave a group that it does not fit */
};

struct pmu_event {
	bool exists;
	/*
	 * It counts on any type of core, like a software event. It is planned under the first PMU
	 * only.
	 */
	bool on_any_core;
	bool only_in_kernel;
	int leader; /* the counter whose group it joins; 0 for none */
	uint32_t type;
	uint64_t config, config1, config2;
	uint32_t scale; /* what one count is worth */
	struct event_modifiers modifiers;
};

/* Lists up to MAX_PMUS core PMUs, sorted by their perf type, and returns how many. */
size_t pmu_list(struct pmu *pmus);
/* These find any PMU, core or not: by its name, or by the name of one of its events. */
int pmu_find(struct pmu *pmu, const char *name, struct error *error);
bool pmu_find_by_alias(struct pmu *pmu, const char *alias, struct near_matches *near);
/*
 * Whether the PMU's events/ folder has a file called @alias. Every name there is offered to @near,
 * which may be NULL.
 */
bool pmu_has_alias(const struct pmu *pmu, const char *alias, struct near_matches *near);

/* Parses a raw event code, such as "r1a8". */
bool pmu_parse_raw(const char *text, uint64_t *config);
/* @terms is what perf takes between the slashes: "event=0xa3,umask=4,inv", or an alias. */
int pmu_encode_terms(const struct pmu *pmu, const char *terms, struct pmu_event *event,
		     struct error *error);
/*
 * Applies more terms to @event. If @pmu is NULL, only terms that need no PMU's format are accepted,
 * such as config= and name=.
 */
int pmu_apply_terms(const struct pmu *pmu, struct span terms, struct pmu_event *event,
		    struct error *error);

struct pmu_plan {
	/*
	 * At least 1, even if sysfs lists no PMU: only opening an event shows that there is none.
	 */
	size_t nr_pmus;
	struct cpumask cpus[MAX_PMUS]; /* the CPUs of each PMU, if there are several */
	int nr_counters;
	struct pmu_event events[MAX_COMPARE_COUNTERS][MAX_PMUS];
};

/*
 * Chooses events for the hardware counters, and leaves the other counters empty. It briefly opens a
 * few events, to see which the kernel accepts.
 */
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
