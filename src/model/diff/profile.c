// SPDX-License-Identifier: MIT
#include "model/diff/profile.h"

#include <stdlib.h>

#include "base/memory.h"
#include "model/metrics/summary.h"

struct value profile_level_rate(const struct domain_interval *domain, int counter)
{
	const struct value total = metric_value(&domain_counters[counter], domain);

	return value_known(total) ? coverage_rate(&domain->coverage, total.number) : total;
}

static void add_rate(struct series *series, struct value rate, const struct interval *interval)
{
	const double elapsed_s = seconds(interval->elapsed_ns);

	if (value_known(rate))
		series_add(series, rate.number * elapsed_s, elapsed_s);
}

struct level_series *profile_level(const struct profile *profile,
				   const struct domain_interval *level)
{
	for (size_t i = 0; i < profile->nr_levels; i++)
		if (domains_same_level(&profile->levels[i].level, level))
			return &profile->levels[i];
	return NULL;
}

void profile_add(struct profile *profile, const struct interval *interval)
{
	struct summary summary;

	profile->machine = *interval->machine;
	interval_add(&profile->window, interval);
	profile->window.machine = &profile->machine;
	summary_make(&summary, interval);
	for (int i = 0; i < NR_CPU_TALLIES; i++)
		add_rate(&profile->cpu_series[i], tally_rate(&summary.cpus.tallies[i]), interval);
	for (size_t i = 0; i < summary.nr_levels; i++) {
		const struct domain_interval *domain = &summary.levels[i].domain;
		struct level_series *level = profile_level(profile, domain);

		if (!level)
			level = ARRAY_APPEND(profile->levels, profile->nr_levels);
		level->level = *domain;
		for (int k = 0; k < NR_DOMAIN_COUNTERS; k++)
			add_rate(&level->series[k], profile_level_rate(domain, k), interval);
	}
	summary_free(&summary);
}

void profile_free(struct profile *profile)
{
	interval_free(&profile->window);
	finding_log_free(&profile->findings);
	free(profile->levels);
}
