// SPDX-License-Identifier: MIT
#include "model/metrics/summary.h"

#include <stdlib.h>

#include "base/memory.h"

struct level *summary_level(const struct summary *summary, const struct domain_interval *like)
{
	for (size_t i = 0; i < summary->nr_levels; i++)
		if (domains_same_level(&summary->levels[i].domain, like))
			return &summary->levels[i];
	return NULL;
}

static int smallest_first(const void *left, const void *right)
{
	const struct level *a = left, *b = right;

	if (a->height != b->height)
		return ORDER(a->height, b->height);
	return ORDER(cpumask_count(a->domain.span), cpumask_count(b->domain.span));
}

/* Matched by name, not position: a CPU whose sibling is offline or isolated has no SMT level. */
void summary_make(struct summary *summary, const struct interval *interval)
{
	*summary = (struct summary){ .cpus.id = -1 };
	for (const struct cpu_interval *cpu = interval->cpus;
	     cpu < ARRAY_END(interval->cpus, interval->nr_cpus); cpu++) {
		cpu_interval_add(&summary->cpus, cpu, OVER_CPUS);
		for (size_t height = 0; height < cpu->nr_domains; height++) {
			const struct domain_interval *domain = &cpu->domains[height];
			struct level *level = summary_level(summary, domain);

			if (!level)
				level = ARRAY_APPEND(summary->levels, summary->nr_levels);
			domain_interval_add(&level->domain, domain, OVER_CPUS);
			if (!domain->retired)
				level->height = MAX(level->height, height);
		}
	}
	ARRAY_SORT(summary->levels, summary->nr_levels, smallest_first);
}

void summary_free(struct summary *summary)
{
	free(summary->levels);
	*summary = (struct summary){ 0 };
}
