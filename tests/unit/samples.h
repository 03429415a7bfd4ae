/* SPDX-License-Identifier: MIT */
/* Samples of a made-up machine, whose every counter is 0 until a test sets it. */
#ifndef SCHEDTOP_TESTS_UNIT_SAMPLES_H
#define SCHEDTOP_TESTS_UNIT_SAMPLES_H

#include <string.h>

#include "base/intern.h"
#include "base/memory.h"
#include "model/interval/interval.h"

static const struct machine plain_machine = { .hz = 250, .user_hz = 100, .schedstat_version = 17 };

static inline const struct cpumask *cpus_of(const char *list)
{
	struct cpumask cpus;

	return cpumask_parse_list(&cpus, list, strlen(list)) ? cpumask_intern(&cpus) : NULL;
}

static inline struct sample *sample_at(uint64_t second, const char *online)
{
	struct sample *sample = sample_new(NULL);

	sample->sequence = second;
	sample->monotonic_ns = second * NS_PER_S;
	sample->jiffies = second * (uint64_t)plain_machine.hz;
	sample->schedstats = SCHEDSTATS_ON;
	sample->split_imbalance = true;
	sample->no_threads = REASON_NOT_RECORDED;
	cpumask_for_each(id, cpus_of(online))
		sample_add_cpu(sample, id)->has_sched = true;
	return sample;
}

/* Gives each of the @owners one more domain, which has counted @attempts of every kind. */
static inline void add_domain(struct sample *sample, const char *owners, const char *name,
			      const char *span, uint32_t attempts)
{
	cpumask_for_each(id, cpus_of(owners)) {
		struct cpu_sample *cpu = sample_cpu(sample, id);
		struct domain_sample *domain = ARRAY_APPEND(cpu->domains, cpu->nr_domains);

		domain->name = intern_text(name);
		domain->span = cpus_of(span);
		for (int kind = 0; kind < NR_BALANCE_KINDS; kind++)
			domain->counters[LB(kind, LB_COUNT)] = attempts;
	}
}

/* It takes over both samples. */
static inline struct interval interval_of(struct sample *from, struct sample *to)
{
	struct interval interval;

	interval_make(&interval, &plain_machine, from, to);
	sample_release(from);
	sample_release(to);
	return interval;
}

#endif
