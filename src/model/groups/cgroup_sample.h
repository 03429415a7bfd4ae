/* SPDX-License-Identifier: MIT */
/* What the files of one cgroup say. Its counters include the groups below it. */
#ifndef SCHEDTOP_MODEL_GROUPS_CGROUP_SAMPLE_H
#define SCHEDTOP_MODEL_GROUPS_CGROUP_SAMPLE_H

#include "base/cpumask.h"

enum cgroup_counter {
	CGROUP_USAGE_NS,
	CGROUP_SOME_NS, /* cpu.pressure */
	CGROUP_FULL_NS,
	CGROUP_PERIODS,
	CGROUP_THROTTLED_PERIODS,
	CGROUP_THROTTLED_NS,
	NR_CGROUP_COUNTERS
};

struct cgroup_counters {
	uint64_t values[NR_CGROUP_COUNTERS];
	unsigned int present; /* a bit for each */
};

static inline bool cgroup_counted(const struct cgroup_counters *counters, int counter)
{
	return counters->present >> counter & 1;
}

static inline void cgroup_count(struct cgroup_counters *counters, int counter, uint64_t value)
{
	counters->values[counter] = value;
	counters->present |= 1U << counter;
}

struct cgroup_settings {
	uint64_t quota_us; /* 0 if it has none */
	uint64_t period_us;
	uint64_t weight; /* cpu.weight, or version 1's cpu.shares; 0 without the cpu controller */
	bool shares;	 /* @weight is cpu.shares */
	bool idle;	 /* cpu.idle */
	const struct cpumask *cpus; /* its effective cpuset; NULL without that controller */
};

struct cgroup_sample {
	const char *path;  /* interned */
	bool out_of_reach; /* no mount shows it, so only its path is known */
	bool tick_sampled; /* the root of version 2, whose usage is only /proc/stat's sum */
	/* The change may be wrong: the group was taken for idle, or has just been removed. */
	bool late;
	/* Only the quota and its counters were recorded, and @before was not. Old files have these.
	 */
	bool quota_only;
	struct cgroup_settings settings;
	struct cgroup_counters now;
	/* At the poll before, whose sample leaves out the groups that were idle. */
	uint64_t before[NR_CGROUP_COUNTERS];
};

#endif
