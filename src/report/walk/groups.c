// SPDX-License-Identifier: MIT
/* The "groups" member: the tasks by cgroup, name, user or process tree. */
#include <stdlib.h>

#include "model/groups/group_metrics.h"
#include "report/walk/walk.h"
#include "store/codec/codec.h"

enum {
	/* The manual and docs/prometheus.md state this bound. */
	MOST_GROUPS_IN_SERIES = 50
};

static const struct metric active_groups = {
	.name = "active_groups",
	.unit = UNIT_COUNT,
	.help = "groups that ran or waited; at most 50 of them have series"
};

/* A cgroup's own tasks are a row for people. A script can subtract its children. */
static bool is_listed(const struct group *group)
{
	return !group->own_tasks;
}

static void walk_group(const struct section *root, const struct group *group, bool minor)
{
	struct section item = section_item(root, "groups", SUBJECT_GROUP);

	item.minor = minor;
	item.texts[LABEL_SCOPE] = grouping_names[group->by];
	item.texts[LABEL_NAME] = group->name;
	section_set(&item, "by", json_string(grouping_names[group->by]));
	section_set(&item, "name", encode_text(group->name));
	section_set(&item, "label", encode_text(group_label(group).text));
	section_set(&item, "parent",
		    group->parent ? encode_text(group->parent->name) : json_null());
	section_set(&item, "main_program",
		    group->main_program ? encode_text(group->main_program) : json_null());
	if (group->process)
		section_set(&item, "pid", json_integer(group->process->pid));
	section_metrics(&item, group_metrics, group_nr_metrics(group->by), group);
	if (group->by == GROUP_BY_CGROUP)
		section_set(&item, "allowed", encode_cpus(group_allowed_cpus(group)));
	walk_latency(&item, group->interval, &group->latency);
}

/* The groups of tasks that could not be read may be missing from the count. */
static struct value count_groups(const struct interval *window, size_t count)
{
	const enum reason missed = interval_why_tasks_missed(window);

	return missed && !count ? value_missing(missed) : value_estimate((double)count, missed);
}

void walk_groups(const struct section *root, const struct report *report)
{
	/* A script gets the same kind of group on every machine. */
	const enum group_by by = report->selection->by;
	struct groups groups =
		groups_make(report->window, by == GROUP_BY_DEFAULT ? GROUP_BY_CGROUP : by);
	size_t count, rank;
	const struct group **ranked = groups_rank(&groups, is_listed, &count);
	struct map ranks = { 0 };

	for (size_t i = 0; i < count; i++)
		map_set(&ranks, ranked[i]->key, i);
	section_list(root, "groups");
	for (size_t i = 0; i < groups.count; i++)
		if (map_get(&ranks, groups.all[i]->key, &rank))
			walk_group(root, groups.all[i], rank >= MOST_GROUPS_IN_SERIES);
	section_figure(root, &active_groups, count_groups(report->window, count));
	map_free(&ranks);
	free(ranked);
	groups_free(&groups);
}
