// SPDX-License-Identifier: MIT
#include "model/metrics/summary.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"
#include "model/metrics/cpu_metrics.h"
#include "model/sample/cgroup.h"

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

/*
 * Levels are matched by name and not by position, since a CPU without a sibling has no SMT level.
 */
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

enum reason gap_in_domains(const struct interval *interval, const struct summary *summary)
{
	enum reason why = interval->last->no_schedstat;

	for (size_t i = 0; i < summary->nr_levels; i++) {
		if (summary->levels[i].domain.coverage.nr_cpus)
			return REASON_NONE;
		why = summary->levels[i].domain.coverage.why;
	}
	return why;
}

static void add(struct gaps *gaps, const char *key, const char *what, enum reason why)
{
	if (!why || gaps->count == ARRAY_SIZE(gaps->items))
		return;
	gaps->items[gaps->count] = (struct gap){ .key = key, .why = why };
	text_printable(gaps->items[gaps->count++].what, sizeof(gaps->items->what), what);
}

/* The group that waited most is named first, since a quota may be holding it back. */
static void add_out_of_reach(struct gaps *gaps, const struct cgroup_table *table)
{
	const struct cgroup_interval *worst = NULL;
	struct cgroup_list list = { 0 };
	char what[sizeof(gaps->items->what)] = "";

	for (size_t i = 0; i < table->count; i++)
		if (cgroup_table_out_of_reach(table, table->cgroups[i].path) &&
		    (!worst || table->cgroups[i].threads.wait_ns > worst->threads.wait_ns))
			worst = &table->cgroups[i];
	if (!worst)
		return;
	cgroup_list_add(&list, worst->path);
	for (size_t i = 0; i < table->count; i++)
		if (cgroup_table_out_of_reach(table, table->cgroups[i].path))
			cgroup_list_add(&list, table->cgroups[i].path);
	TEXT_APPEND(what, "throttling of %s", cgroup_list_text(&list).text);
	add(gaps, "other_cgroups", what, REASON_OUT_OF_REACH);
}

/* Without cpu.stat.local, tasks that wait may be throttled by a quota that cannot be seen. */
static void add_hidden_quotas(struct gaps *gaps, const struct interval *interval)
{
	const struct cgroup_table *table = &interval->cgroups;
	uint64_t wait_ns = 0;
	bool unknown = false;

	for (const struct cgroup_interval *cgroup = table->cgroups;
	     cgroup < ARRAY_END(table->cgroups, table->count); cgroup++) {
		wait_ns += cgroup->threads.wait_ns;
		unknown |= cgroup->ancestors_hidden &&
			   !cgroup_counted(&cgroup->changes, CGROUP_LOCAL_THROTTLED_NS);
	}
	if (unknown && (double)wait_ns > CLOSE_SHARE * (double)interval->elapsed_ns)
		add(gaps, "parent_cgroups", "throttling by parent cgroups", REASON_OUT_OF_REACH);
}

struct gaps gaps_find(const struct interval *interval, const struct summary *summary)
{
	const struct tally *tallies = summary->cpus.tallies;
	struct gaps gaps = { 0 };

	if (interval->gap && !interval->elapsed_ns) {
		add(&gaps, "elapsed_s", "this interval", interval->gap);
		return gaps;
	}
	add(&gaps, "some_intervals", "part of the time", interval->gap);
	if (interval->last->sched.ext.all_tasks)
		add(&gaps, "balancing", "load balancing", REASON_SCHED_EXT);
	else
		add(&gaps, "domains", "load balancing", gap_in_domains(interval, summary));
	add(&gaps, "tasks", "tasks", interval->no_tasks);
	if (interval->last->threads_hidden)
		add(&gaps, "other_tasks", "some tasks", REASON_HIDDEN);
	add_out_of_reach(&gaps, &interval->cgroups);
	add_hidden_quotas(&gaps, interval);
	add(&gaps, "cycles", "cycles", tally_total(&tallies[TALLY_EVENTS + EVENT_CYCLES]).why);
	return gaps;
}
