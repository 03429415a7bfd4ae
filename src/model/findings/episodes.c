// SPDX-License-Identifier: MIT
#include "model/findings/episodes.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "model/findings/history.h"
#include "model/metrics/cpu_metrics.h"

void preview_add_finding(struct preview *preview, struct previewed_finding finding)
{
	for (size_t i = 0; i < preview->nr_findings; i++) {
		if (preview->findings[i].id == finding.id) {
			preview->findings[i].cost_s += finding.cost_s;
			preview->findings[i].conclusive |= finding.conclusive;
			return;
		}
	}
	if (preview->nr_findings < PREVIEW_FINDINGS)
		preview->findings[preview->nr_findings++] = finding;
}

struct preview preview_make(const struct interval *interval, const struct findings *found)
{
	struct preview preview = { .known = true,
				   .elapsed_s = (float)seconds(interval->elapsed_ns),
				   .gap = interval->gap != REASON_NONE,
				   .scheduler_changed = interval->ext.nr_changes > 0 };
	struct cpu_interval all = { 0 };

	for (size_t i = 0; i < interval->nr_cpus; i++)
		cpu_interval_add(&all, &interval->cpus[i], OVER_CPUS);
	preview.busy_pct = (float)value_or(cpu_value(&all, CPU_BUSY), NAN);
	preview.queue_per_cpu = (float)(value_or(cpu_value(&all, CPU_QUEUE), NAN) /
					(double)MAX(interval->nr_cpus, 1));
	for (size_t i = 0; i < found->count; i++) {
		const struct finding *finding = &found->items[i];

		preview_add_finding(&preview, (struct previewed_finding){ (float)finding->cost_s,
									  (uint8_t)finding->id,
									  finding->conclusive });
	}
	return preview;
}

uint32_t preview_kinds(const struct preview *preview)
{
	uint32_t kinds = 0;

	for (size_t i = 0; preview && i < preview->nr_findings; i++)
		kinds |= 1U << preview->findings[i].id;
	return kinds;
}

static void end_episode(struct episode_list *list, struct listed_episode *episode)
{
	if (episode->confirmed)
		*ARRAY_APPEND(list->items, list->count) = *episode;
	*episode = (struct listed_episode){ 0 };
}

static void end_all(struct episode_list *list)
{
	for (size_t id = 0; id < ARRAY_SIZE(list->open); id++)
		end_episode(list, &list->open[id]);
}

/*
 * An episode is confirmed by the rule of finding_history_confirms(): the finding is conclusive, or
 * shows twice within FINDING_VOTERS intervals.
 */
static void add_finding(struct episode_list *list, size_t position, double elapsed_s,
			const struct previewed_finding *finding)
{
	struct listed_episode *episode = &list->open[finding->id];

	if (position - episode->last >= (episode->confirmed ? FINDING_HISTORY : FINDING_VOTERS))
		end_episode(list, episode);
	if (!episode->confirmed && (episode->first || finding->conclusive))
		episode->confirmed = episode->worst = position;
	if (episode->confirmed && finding->cost_s > episode->worst_cost_s) {
		episode->worst = position;
		episode->worst_cost_s = finding->cost_s;
	}
	episode->id = finding->id;
	episode->first = episode->first ? episode->first : position;
	episode->last = position;
	episode->cost_s += finding->cost_s;
	episode->held_s += elapsed_s;
}

void episode_list_add(struct episode_list *list, size_t position, const struct preview *preview)
{
	if (preview->gap)
		end_all(list);
	for (size_t i = 0; i < preview->nr_findings; i++)
		add_finding(list, position, preview->elapsed_s, &preview->findings[i]);
}

static int costliest_first(const void *left, const void *right)
{
	const struct listed_episode *a = left, *b = right;

	if (a->cost_s != b->cost_s)
		return ORDER(b->cost_s, a->cost_s);
	if (a->held_s != b->held_s)
		return ORDER(b->held_s, a->held_s);
	return a->first != b->first ? ORDER(a->first, b->first) : ORDER(a->id, b->id);
}

void episode_list_finish(struct episode_list *list)
{
	end_all(list);
	ARRAY_SORT(list->items, list->count, costliest_first);
}

void episode_list_free(struct episode_list *list)
{
	free(list->items);
	*list = (struct episode_list){ 0 };
}
