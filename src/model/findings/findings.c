// SPDX-License-Identifier: MIT
/* Matching findings across intervals, ranking them, and adding them up. */
#include "model/findings/findings.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "model/findings/thresholds.h"

bool findings_match(const struct finding *a, const struct finding *b)
{
	if (a->id != b->id || strcmp(a->cgroup, b->cgroup) != 0 || a->subject != b->subject)
		return false;
	return a->cgroup[0] || a->subject || cpumask_intersects(&a->cpus, &b->cpus);
}

struct finding *findings_find(const struct findings *findings, const struct finding *finding)
{
	for (size_t i = 0; i < findings->count; i++)
		if (findings_match(&findings->items[i], finding))
			return &findings->items[i];
	return NULL;
}

static double harm_s(const struct finding *finding)
{
	return finding->culprits_cost_s >= MAIN_CAUSE_PART * finding->cost_s ? 0 : finding->cost_s;
}

int findings_costliest_first(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	if (harm_s(a) != harm_s(b))
		return ORDER(harm_s(b), harm_s(a));
	if (a->cost_s != b->cost_s)
		return ORDER(b->cost_s, a->cost_s);
	if (a->id != b->id)
		return ORDER(a->id, b->id);
	return ORDER(cpumask_next(&a->cpus, 0), cpumask_next(&b->cpus, 0));
}

void findings_free(struct findings *findings)
{
	free(findings->items);
	free(findings->superseded);
	*findings = (struct findings){ 0 };
}

struct value figure_value(const struct finding_figure *figure)
{
	const struct value sum = value_estimate(figure->sum, figure->estimate);

	return figure->how == FIGURE_RATIO ? value_ratio(sum, value_of(figure->weight)) : sum;
}

const struct finding_figure *finding_figure(const struct finding *finding, const char *name)
{
	for (size_t i = 0; i < finding->nr_figures; i++)
		if (!strcmp(finding->figures[i].name, name))
			return &finding->figures[i];
	return NULL;
}

/* When the list is full, the smallest makes way for a larger one. */
void named_times_add(struct named_times *times, const char *name, double time_s)
{
	struct named_time item = { .seconds = time_s };
	size_t at = 0;

	TEXT_COPY(item.name, name);
	while (at < times->count && strcmp(times->items[at].name, item.name) != 0)
		at++;
	if (at < times->count)
		item.seconds += times->items[at].seconds;
	else if (at < MAX_NAMED_TIMES)
		times->count++;
	else if (times->items[--at].seconds >= time_s)
		return;
	for (; at && times->items[at - 1].seconds < item.seconds; at--)
		times->items[at] = times->items[at - 1];
	times->items[at] = item;
}

void named_times_merge(struct named_times *total, const struct named_times *part)
{
	for (size_t i = 0; i < part->count; i++)
		named_times_add(total, part->items[i].name, part->items[i].seconds);
}

static void add_figure(struct finding_figure *total, const struct finding_figure *part)
{
	if (!part || total->how == FIGURE_SETTING)
		return;
	total->sum += part->sum;
	total->weight += part->weight;
	total->peak = MAX(total->peak, part->peak);
	total->estimate |= part->estimate;
}

/* @total keeps its own sentences, names, tasks and settings. */
static void add_sums(struct finding *total, const struct finding *part)
{
	cpumask_or(&total->cpus, &part->cpus);
	total->conclusive |= part->conclusive;
	total->held_s += part->held_s;
	total->cost_s += part->cost_s;
	total->culprits_cost_s += part->culprits_cost_s;
	named_times_merge(&total->victims, &part->victims);
	named_times_merge(&total->culprits, &part->culprits);
	for (size_t i = 0; i < total->nr_figures; i++)
		add_figure(&total->figures[i], finding_figure(part, total->figures[i].name));
}

void finding_add(struct finding *total, const struct finding *part)
{
	if (part->peak_cost_s > total->peak_cost_s) {
		const struct finding earlier = *total;

		*total = *part;
		add_sums(total, &earlier);
	} else {
		add_sums(total, part);
	}
}
