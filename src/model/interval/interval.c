// SPDX-License-Identifier: MIT
/* Finding and adding up the parts of an interval. make.c makes one, and window.c sums them. */
#include "model/interval/interval.h"

#include <stdlib.h>

#include "base/memory.h"

struct cpu_interval *interval_cpu(const struct interval *interval, int id)
{
	return ARRAY_FIND(&id, interval->cpus, interval->nr_cpus, order_by_int);
}

void interval_add_move(struct interval *interval, const struct move *move)
{
	const uint64_t key = map_pair(move->from, move->to);
	size_t at;

	if (map_get(&interval->moves_by_pair, key, &at)) {
		interval->moves[at].count += move->count;
		return;
	}
	map_set(&interval->moves_by_pair, key, interval->nr_moves);
	*ARRAY_APPEND(interval->moves, interval->nr_moves) = *move;
}

void cpu_interval_add(struct cpu_interval *total, const struct cpu_interval *part, enum axis axis)
{
	for (int i = 0; i < NR_CPU_TALLIES; i++)
		tally_add(&total->tallies[i], &part->tallies[i], axis);
}

void domain_interval_add(struct domain_interval *total, const struct domain_interval *part,
			 enum axis axis)
{
	if (!total->name) {
		*total = *part;
		return;
	}
	coverage_add(&total->coverage, &part->coverage, axis);
	for (int field = 0; field < NR_DOMAIN_FIELDS; field++)
		total->counters[field] += part->counters[field];
}

void interval_free(struct interval *interval)
{
	for (size_t i = 0; i < interval->nr_cpus; i++)
		free(interval->cpus[i].domains);
	sample_release(interval->first);
	sample_release(interval->last);
	ext_interval_free(&interval->ext);
	task_table_free(&interval->tasks);
	machine_latency_free(&interval->latency);
	map_free(&interval->moves_by_pair);
	free(interval->cpus);
	cgroup_table_free(&interval->cgroups);
	intern_set_free(&interval->held);
	free(interval->moves);
	*interval = (struct interval){ 0 };
}
