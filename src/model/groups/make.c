// SPDX-License-Identifier: MIT
/* groups_make(): finds the group of each task, and puts the groups in order. */
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "model/groups/group_totals.h"

static void append(struct groups *groups, struct group *group)
{
	map_set(&groups->by_key, group->key, groups->count);
	groups->all = array_grow(groups->all, groups->count, sizeof(struct group *));
	groups->all[groups->count++] = group;
}

/* Until put_in_order(), each group is after its parent, and first_child is just any child. */
static struct group *add(struct groups *groups, uint64_t key, const char *name,
			 struct group *parent)
{
	struct group *group = xcalloc(1, sizeof(*group));

	group->interval = groups->interval;
	group->by = groups->by;
	group->key = key;
	group->name = intern_text_in(&groups->held, name);
	group->parent = parent;
	if (parent) {
		group->depth = parent->depth + 1;
		parent->first_child = group;
	}
	append(groups, group);
	return group;
}

static struct group *named_group(struct groups *groups, const char *name)
{
	struct group *group = groups_find(groups, group_key_of_name(name));

	return group ? group : add(groups, group_key_of_name(name), name, NULL);
}

/* NOLINTNEXTLINE(misc-no-recursion): a path has at most PATH_MAX / 2 parts */
static struct group *cgroup_group(struct groups *groups, const char *path)
{
	struct group *group = groups_find(groups, group_key_of_name(path));
	const struct cgroup_interval *cgroup;
	const char *parent;

	if (group)
		return group;
	parent = cgroup_parent(&groups->held, path);
	group = add(groups, group_key_of_name(path), path,
		    parent ? cgroup_group(groups, parent) : NULL);
	cgroup = cgroup_table_find(&groups->interval->cgroups, group->name);
	group->cgroup = cgroup && cgroup->was_read ? cgroup : NULL;
	return group;
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than MAX_PROCESS_DEPTH */
static struct group *tree_group(struct groups *groups, const struct process_info *process)
{
	struct group *group = groups_find(groups, process_info_key(process));
	char name[2 * COMM_SIZE] = "";

	if (group)
		return group;
	TEXT_APPEND(name, "%.*s %d", COMM_SIZE, process->name, process->pid);
	group = add(groups, process_info_key(process), name,
		    process->parent ? tree_group(groups, process->parent) : NULL);
	group->process = process;
	return group;
}

/* A process whose parent is unknown is a tree by itself. */
static struct group *lone_process_group(struct groups *groups, const struct task *task)
{
	struct group *group = groups_find(groups, (uint64_t)task->pid);
	char name[2 * COMM_SIZE] = "";

	TEXT_APPEND(name, "%s %d", task->comm, task->pid);
	return group ? group : add(groups, (uint64_t)task->pid, name, NULL);
}

static struct group *group_for(struct groups *groups, const struct task *task)
{
	switch (groups->by) {
	case GROUP_BY_CGROUP:
		return task->cgroup ? groups_find_cgroup(groups, task->cgroup) : NULL;
	case GROUP_BY_NAME:
		return named_group(groups, task_process_name(task));
	case GROUP_BY_USER:
		return named_group(groups, task->process ? task->process->user : "(unknown)");
	default:
		if (task->process)
			return tree_group(groups, task->process);
		return task->short_lived && !task->exited_threads
			       ? named_group(groups, task->comm)
			       : lone_process_group(groups, task);
	}
}

static struct group *own_tasks_of(struct groups *groups, struct group *parent)
{
	const uint64_t key = group_key_of_own_tasks(parent->key);
	struct group *group = groups_find(groups, key);

	if (!group)
		group = add(groups, key, parent->name, parent);
	group->own_tasks = true;
	return group;
}

/*
 * The table credits each thread to the cgroup that it was in at each poll, whereas a task has only
 * its last cgroup. So the times come from the table.
 */
static void add_cgroups(struct groups *groups)
{
	const struct cgroup_table *table = &groups->interval->cgroups;
	size_t nr_cgroups;

	for (size_t i = 0; i < table->count; i++)
		if (cgroup_is_group(&table->cgroups[i]))
			cgroup_group(groups, table->cgroups[i].path)->threads =
				table->cgroups[i].threads;
	nr_cgroups = groups->count;
	for (size_t i = 0; i < nr_cgroups; i++) {
		struct group *group = groups->all[i];

		if (!group->first_child || !group->threads.listed)
			continue;
		own_tasks_of(groups, group)->threads = group->threads;
		group->threads = (struct group_sums){ 0 };
	}
}

/*
 * What a cgroup counted beyond the rows below it went to its own short-lived tasks, or to children
 * that have been removed. Reports list only the lowest rows, so that time needs one.
 */
static void add_remainders(struct groups *groups)
{
	const size_t count = groups->count;

	for (size_t i = 0; i < count; i++) {
		struct group *group = groups->all[i], *own_tasks;

		if (!group->first_child || !group->remainder_ns)
			continue;
		own_tasks = own_tasks_of(groups, group);
		own_tasks->run_ns += group->remainder_ns;
		own_tasks->run_estimate = own_tasks->threads_missed = true;
	}
}

static int shortest_first(const void *left, const void *right)
{
	const struct group *a = *(struct group *const *)left, *b = *(struct group *const *)right;

	if (a->run_ns != b->run_ns)
		return ORDER(a->run_ns, b->run_ns);
	return strcmp(b->name, a->name);
}

/* Links each group to its siblings, the longest runner first. Gives the first at the top. */
static struct group *link_siblings(struct groups *groups)
{
	struct group *top = NULL;

	array_sort(groups->all, groups->count, sizeof(struct group *), shortest_first);
	for (size_t i = 0; i < groups->count; i++)
		groups->all[i]->first_child = NULL;
	for (size_t i = 0; i < groups->count; i++) {
		struct group *group = groups->all[i];
		struct group **first = group->parent ? &group->parent->first_child : &top;

		group->next_sibling = *first;
		*first = group;
	}
	return top;
}

static void put_in_order(struct groups *groups)
{
	struct group *group = link_siblings(groups);

	for (size_t at = 0; group; at++) {
		groups->all[at] = group;
		map_set(&groups->by_key, group->key, at);
		if (group->first_child) {
			group = group->first_child;
			continue;
		}
		while (group->parent && !group->next_sibling)
			group = group->parent;
		group = group->next_sibling;
	}
}

static enum group_by default_grouping(const struct interval *interval)
{
	const struct cgroup_table *table = &interval->cgroups;

	for (size_t i = 0; i < table->count; i++)
		if (cgroup_is_group(&table->cgroups[i]) && strcmp(table->cgroups[i].path, "/") != 0)
			return GROUP_BY_CGROUP;
	return GROUP_BY_NAME;
}

struct groups groups_make(const struct interval *interval, enum group_by by)
{
	const struct task_table *tasks = &interval->tasks;
	struct groups made = { .interval = interval }, *groups = &made;

	groups->by = by == GROUP_BY_DEFAULT ? default_grouping(interval) : by;
	groups->of_task = xcalloc(tasks->nr_tasks, sizeof(struct group *));
	if (groups->by == GROUP_BY_CGROUP)
		add_cgroups(groups);
	for (size_t i = 0; i < tasks->nr_tasks; i++)
		groups->of_task[i] = group_for(groups, &tasks->tasks[i]);
	groups_add_up(groups);
	add_remainders(groups);
	put_in_order(groups);
	groups_add_latency(groups);
	return made;
}
