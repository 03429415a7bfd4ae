/* SPDX-License-Identifier: MIT */
/* One run of a diff: its totals, and how each figure varied from one interval to the next. */
#ifndef SCHEDTOP_MODEL_DIFF_PROFILE_H
#define SCHEDTOP_MODEL_DIFF_PROFILE_H

#include "model/compare/series.h"
#include "model/findings/history.h"
#include "model/metrics/cpu_metrics.h"
#include "model/metrics/domain_metrics.h"

struct profile {
	char name[256];
	struct machine machine;
	struct interval window;
	struct finding_log findings;
	struct series cpu_series[NR_CPU_TALLIES];
	struct level_series {
		struct domain_interval level;
		struct series series[NR_DOMAIN_COUNTERS];
	} * levels;
	size_t nr_levels;
};

void profile_add(struct profile *profile, const struct interval *interval);
void profile_free(struct profile *profile);

/* NULL if the run never had that level. */
struct level_series *profile_level(const struct profile *profile,
				   const struct domain_interval *level);
/* Of one of domain_counters[], a second. */
struct value profile_level_rate(const struct domain_interval *domain, int counter);

#endif
