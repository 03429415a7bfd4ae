// SPDX-License-Identifier: MIT
/*
 * Domain counters restart from zero whenever the kernel rebuilds a partition, which it may do
 * without changing one mask. A young domain's counts can then pass their old values unseen, so
 * one CPU's evidence of a rebuild condemns its whole partition.
 */
#include "base/memory.h"
#include "model/interval/steps.h"

static bool subtract_domain(struct domain_interval *domain, const struct domain_sample *from,
			    const struct domain_sample *to, uint64_t elapsed_ns)
{
	bool sound = from->span == to->span;

	for (int field = 0; field < NR_DOMAIN_FIELDS; field++) {
		const bool plausible = counter32_change(from->counters[field], to->counters[field],
							elapsed_ns, &domain->counters[field]);

		/* Amounts can really gain billions at a time. */
		sound &= plausible || field_is_amount(field);
	}
	return sound;
}

static void describe_domains(const struct interval *interval, struct cpu_interval *cpu,
			     const struct cpu_sample *now)
{
	cpu->nr_domains = now->nr_domains;
	cpu->domains = xcalloc(cpu->nr_domains, sizeof(*cpu->domains));
	for (size_t level = 0; level < cpu->nr_domains; level++) {
		struct domain_interval *domain = &cpu->domains[level];

		domain->name = now->domains[level].name;
		domain->inferred = now->domains[level].inferred;
		domain->span = now->domains[level].span;
		domain->split_imbalance = interval->last->split_imbalance;
		domain->coverage = coverage_of(interval->elapsed_ns, REASON_NONE);
		domain->coverage.estimate = interval->machine->since_boot;
		for (size_t below = 0; below < level; below++)
			domain->rank += cpu->domains[below].name == domain->name;
	}
}

static bool subtract_domains(struct cpu_interval *cpu, const struct cpu_sample *from,
			     const struct cpu_sample *to, uint64_t elapsed_ns)
{
	bool sound = from && from->nr_domains == to->nr_domains;

	for (size_t level = 0; sound && level < cpu->nr_domains; level++)
		sound = subtract_domain(&cpu->domains[level], &from->domains[level],
					&to->domains[level], elapsed_ns);
	return sound;
}

static void discard_domains(struct cpu_interval *cpu, enum reason why)
{
	for (size_t level = 0; level < cpu->nr_domains; level++) {
		cpu->domains[level].coverage = coverage_of(0, why);
		for (int field = 0; field < NR_DOMAIN_FIELDS; field++)
			cpu->domains[level].counters[field] = 0;
	}
}

void interval_make_domains(struct interval *interval, const struct sample *from, enum reason why)
{
	struct cpumask rebuilt = { 0 };

	for (size_t i = 0; i < interval->nr_cpus; i++) {
		const struct cpu_sample *now = &interval->last->cpus[i];
		struct cpu_interval *cpu = &interval->cpus[i];

		describe_domains(interval, cpu, now);
		if (!why && cpu->nr_domains &&
		    !subtract_domains(cpu, sample_cpu(from, cpu->id), now, interval->elapsed_ns)) {
			cpumask_add(&rebuilt, cpu->id);
			cpumask_or(&rebuilt, cpu_partition(cpu));
		}
	}
	for (size_t i = 0; i < interval->nr_cpus; i++)
		if (why || cpumask_has(&rebuilt, interval->cpus[i].id))
			discard_domains(&interval->cpus[i], why ? why : REASON_RESET);
}

const struct cpumask *cpu_partition(const struct cpu_interval *cpu)
{
	for (size_t level = cpu->nr_domains; level--;)
		if (!cpu->domains[level].retired)
			return cpu->domains[level].span;
	return NULL;
}

bool interval_has_domains(const struct interval *interval)
{
	for (size_t i = 0; i < interval->nr_cpus; i++)
		if (cpu_partition(&interval->cpus[i]))
			return true;
	return false;
}
