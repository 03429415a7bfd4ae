// SPDX-License-Identifier: MIT
#include "model/latency/latency.h"

#include <stdlib.h>

#include "base/memory.h"

static const struct worst_limits worst_in_a_window = { .in_all = 256, .per_process = 5 };

void latency_merge(struct latency *total, const struct latency *part)
{
	if (!part)
		return;
	histogram_merge(&total->waits, &part->waits);
	culprits_merge(&total->delayed_by, &part->delayed_by);
}

void latency_free(struct latency *latency)
{
	histogram_free(&latency->waits);
	culprits_free(&latency->delayed_by);
}

size_t latency_bytes(const struct latency *latency)
{
	return latency->waits.nr_buckets * sizeof(struct bucket_count) +
	       latency->delayed_by.count * sizeof(struct culprit);
}

void latency_merge_into(struct latency **total, const struct latency *part)
{
	if (part && !*total)
		*total = xcalloc(1, sizeof(**total));
	latency_merge(*total, part);
}

void latency_delete(struct latency *latency)
{
	if (latency)
		latency_free(latency);
	free(latency);
}

struct wait_summary latency_summarize(const struct latency *latency)
{
	if (!latency)
		return (struct wait_summary){ 0 };
	return (struct wait_summary){
		.count = latency->waits.count,
		.sum_ns = latency->waits.sum_ns,
		.p50_ns = histogram_percentile_ns(&latency->waits, 0.5),
		.p99_ns = histogram_percentile_ns(&latency->waits, 0.99),
		.p999_ns = histogram_percentile_ns(&latency->waits, 0.999),
		.max_ns = latency->waits.max_ns,
		.main_culprit = culprits_main(&latency->delayed_by),
		.blamed_ns = culprits_total_ns(&latency->delayed_by),
		.blame_estimate = latency->delayed_by.estimate,
	};
}

struct histogram *machine_latency_cpu(struct machine_latency *machine, int cpu)
{
	struct cpu_waits *found = ARRAY_FIND(&cpu, machine->cpus, machine->nr_cpus, order_by_int);

	if (found)
		return &found->waits;
	for (found = ARRAY_APPEND(machine->cpus, machine->nr_cpus);
	     found > machine->cpus && found[-1].cpu > cpu; found--)
		found[0] = found[-1];
	*found = (struct cpu_waits){ .cpu = cpu };
	return &found->waits;
}

void machine_latency_merge(struct machine_latency *total, const struct machine_latency *part)
{
	for (size_t i = 0; i < part->nr_cpus; i++)
		histogram_merge(machine_latency_cpu(total, part->cpus[i].cpu),
				&part->cpus[i].waits);
	for (size_t i = 0; i < part->worst.count; i++)
		worst_waits_add(&total->worst, worst_in_a_window, &part->worst.items[i]);
}

size_t machine_latency_bytes(const struct machine_latency *machine)
{
	size_t bytes = machine->nr_cpus * sizeof(struct cpu_waits) +
		       machine->worst.count * sizeof(struct worst_wait);

	for (size_t i = 0; i < machine->nr_cpus; i++)
		bytes += machine->cpus[i].waits.nr_buckets * sizeof(struct bucket_count);
	return bytes;
}

void machine_latency_free(struct machine_latency *machine)
{
	for (size_t i = 0; i < machine->nr_cpus; i++)
		histogram_free(&machine->cpus[i].waits);
	free(machine->cpus);
	free(machine->worst.items);
	*machine = (struct machine_latency){ 0 };
}
