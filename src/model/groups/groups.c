// SPDX-License-Identifier: MIT
#include "model/groups/groups.h"

#include <stdlib.h>

#include "base/text.h"

const char *const grouping_names[NR_GROUPINGS] = { "cgroup", "name", "user", "tree" };
const char *const grouping_headings[NR_GROUPINGS] = { "CGROUP", "NAME", "USER", "PROCESS TREE" };

struct group *groups_find(const struct groups *groups, uint64_t key)
{
	size_t at;

	return map_get(&groups->by_key, key, &at) ? groups->all[at] : NULL;
}

struct group *groups_find_cgroup(const struct groups *groups, const char *path)
{
	const uint64_t key = group_key_of_name(path);
	struct group *own_tasks = groups_find(groups, group_key_of_own_tasks(key));

	return own_tasks ? own_tasks : groups_find(groups, key);
}

struct group *groups_find_task(const struct groups *groups, const struct task *task)
{
	const struct task_table *table = &groups->interval->tasks;
	const struct task *found = task_table_find(table, task->pid, task->tid);

	return found ? groups->of_task[found - table->tasks] : NULL;
}

void groups_free(struct groups *groups)
{
	for (size_t i = 0; i < groups->count; i++) {
		latency_free(&groups->all[i]->latency);
		free(groups->all[i]);
	}
	free(groups->all);
	free(groups->of_task);
	map_free(&groups->by_key);
	intern_set_free(&groups->held);
	*groups = (struct groups){ 0 };
}

bool group_contains(const struct group *group, const struct group *inner)
{
	while (inner && inner->depth > group->depth)
		inner = inner->parent;
	return inner == group;
}

struct cgroup_label group_label(const struct group *group)
{
	struct cgroup_label label;

	if (group->by != GROUP_BY_CGROUP) {
		TEXT_COPY(label.text, group->name);
		return label;
	}
	label = cgroup_label(group->name);
	if (group->own_tasks)
		TEXT_APPEND(label.text, " %s", group_own_tasks_label(group));
	return label;
}
