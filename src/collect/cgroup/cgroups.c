// SPDX-License-Identifier: MIT
#include "collect/cgroup/cgroups.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

enum {
	RECENT_POLLS = 16,
	/* After a sweep that found little, the next waits one poll for every this many children. */
	CHILDREN_A_POLL = 16,
	/* A group is marked as late if more than this much of its usage may be older. */
	LATE_PERCENT = 3
};

/* Usage is booked at the tick, so a parent and its children differ by this much in any case. */
#define LEAST_TO_SWEEP_NS (10 * NS_PER_MS)
/* About ten times what it costs to read a child. */
#define SWEEP_NS_A_CHILD (100 * NS_PER_US)

static const struct hierarchy *cpu_hierarchy(const struct cgroup_reader *reader)
{
	return &reader->tree.mounts.hierarchies[HIERARCHY_CPU];
}

static int64_t used_ns(const struct known_cgroup *group)
{
	return (int64_t)clamped_delta(group->reading.before[CGROUP_USAGE_NS],
				      group->reading.now.values[CGROUP_USAGE_NS]);
}

static void make_recent(struct cgroup_reader *reader, struct known_cgroup *group)
{
	if (!group || group->recent)
		return;
	make_recent(reader, group->parent);
	group->recent = true;
	reader->recent =
		array_grow(reader->recent, reader->nr_recent, sizeof(struct known_cgroup *));
	reader->recent[reader->nr_recent++] = group;
}

static void make_active(struct cgroup_reader *reader, struct known_cgroup *group)
{
	make_recent(reader, group);
	for (; group && group->active_at != reader->poll; group = group->parent)
		group->active_at = reader->poll;
}

/* A counter that cannot be read keeps its value, in case it can be read again. */
static void read_usage(struct cgroup_reader *reader, struct known_cgroup *group)
{
	struct cgroup_sample *reading = &group->reading;
	const struct known_cgroup *parent = group->parent;
	const uint64_t inode = group->files.inode;
	const bool was_counted = cgroup_counted(&reading->now, CGROUP_USAGE_NS);

	memcpy(reading->before, reading->now.values, sizeof(reading->before));
	reading->now.present = 0;
	cgroup_read_usage(&group->files, &reading->now);
	if ((inode && inode != group->files.inode) ||
	    reading->now.values[CGROUP_USAGE_NS] < reading->before[CGROUP_USAGE_NS])
		memset(reading->before, 0, sizeof(reading->before));
	reading->late = parent && group->read_at + 1 != reader->poll &&
			(parent->reading.late ||
			 parent->unexplained_ns > MAX(used_ns(group) / 100 * LATE_PERCENT,
						      (int64_t)LEAST_TO_SWEEP_NS));
	group->read_at = reader->poll;
	group->just_removed = was_counted && !reading->now.present;
	if (used_ns(group) || group->just_removed)
		make_active(reader, group);
	if (parent)
		group->parent->explained_ns += used_ns(group);
}

static void read_baseline(void *context, const char *path)
{
	struct cgroup_reader *reader = context;
	struct known_cgroup *group = cgroup_tree_get(&reader->tree, path);
	struct cgroup_counters *counters = &group->reading.now;

	cgroup_read_usage(&group->files, counters);
	if (counters->values[CGROUP_USAGE_NS] || !cgroup_counted(counters, CGROUP_USAGE_NS))
		cgroup_read_other_counters(&group->files, counters);
	cgroup_close_files(&group->files);
}

void cgroups_open(struct cgroup_reader *reader)
{
	*reader = (struct cgroup_reader){ 0 };
	cgroup_mounts_find(&reader->tree.mounts);
	if (cpu_hierarchy(reader)->version)
		cgroup_walk(cpu_hierarchy(reader), cpu_hierarchy(reader)->root, read_baseline,
			    reader);
	reader->tree.count_after_pruning = reader->tree.count;
}

/* The root is the whole machine on every hierarchy. Any other path may have other tasks there. */
static void check_hierarchies(struct known_cgroup *group, const struct thread *thread)
{
	if (!group->parent || (group->checked && !group->files.unrelated))
		return;
	group->checked = true;
	cgroup_check_hierarchies(&group->files, thread->pid, thread->tid);
	for (struct known_cgroup *above = group->parent; above->parent; above = above->parent)
		above->files.unrelated |= group->files.unrelated;
}

static void follow_thread(struct cgroup_reader *reader, struct sample *sample,
			  struct thread *thread)
{
	struct known_cgroup *group;

	if (reader->tree.mounts.namespace_root[0])
		thread->cgroup =
			cgroup_translate(&reader->tree.mounts, &sample->held, thread->cgroup);
	group = cgroup_tree_get(&reader->tree, thread->cgroup);
	if (!group->explained_ns)
		check_hierarchies(group, thread);
	make_active(reader, group);
	group->explained_ns += (int64_t)clamped_delta(thread->before.counters[THREAD_RUN_NS],
						      thread->now.counters[THREAD_RUN_NS]);
	group->explained_ns += (int64_t)thread->exited_threads_ns;
}

static void read_child(void *context, const char *path)
{
	struct cgroup_reader *reader = context;
	struct known_cgroup *child = cgroup_tree_get(&reader->tree, path);

	if (child->read_at != reader->poll)
		read_usage(reader, child);
	if (!child->recent)
		cgroup_close_files(&child->files);
}

static void sweep_if_unexplained(struct cgroup_reader *reader, struct known_cgroup *group)
{
	const int64_t enough_ns =
		(int64_t)MAX(LEAST_TO_SWEEP_NS, group->nr_children * SWEEP_NS_A_CHILD);
	const int64_t explained_ns = group->explained_ns;
	int64_t unexplained_ns = group->unexplained_ns + used_ns(group) - explained_ns;

	if (unexplained_ns > enough_ns && reader->poll >= group->next_sweep_at) {
		/* Unlike nr_children, this leaves out those that have been removed. */
		const size_t listed = cgroup_list_children(cpu_hierarchy(reader),
							   group->reading.path, read_child, reader);

		if (group->explained_ns - explained_ns < unexplained_ns / 2)
			group->next_sweep_at = reader->poll + listed / CHILDREN_A_POLL;
		unexplained_ns = 0;
	}
	/* A thread that has just moved in brings time that it used elsewhere. */
	group->unexplained_ns = MAX(unexplained_ns, -enough_ns);
	group->explained_ns = 0;
}

/* What it used after the last poll is in its parent's counter alone, so its own is an estimate. */
static void add_removed(struct sample *sample, struct cgroup_sample reading)
{
	reading.now.present = 1U << CGROUP_USAGE_NS;
	reading.late = true;
	intern_hold(&sample->held, reading.path);
	*ARRAY_APPEND(sample->cgroups, sample->nr_cgroups) = reading;
}

static void add_to_sample(const struct cgroup_reader *reader, struct known_cgroup *group,
			  struct sample *sample)
{
	struct cgroup_sample *reading = &group->reading;

	if (group->just_removed) {
		add_removed(sample, *reading);
	} else if (group->active_at == reader->poll) {
		cgroup_read_other_counters(&group->files, &reading->now);
		reading->settings = cgroup_read_settings(&group->files);
		intern_hold(&sample->held, reading->path);
		*ARRAY_APPEND(sample->cgroups, sample->nr_cgroups) = *reading;
	}
}

static void drop_idle(struct cgroup_reader *reader)
{
	size_t kept = 0;

	for (size_t i = 0; i < reader->nr_recent; i++) {
		struct known_cgroup *group = reader->recent[i];

		group->recent = !group->parent || reader->poll < group->active_at + RECENT_POLLS;
		if (group->recent)
			reader->recent[kept++] = group;
		else
			cgroup_close_files(&group->files);
	}
	reader->nr_recent = kept;
}

void cgroups_read(struct cgroup_reader *reader, struct sample *sample)
{
	if (!cpu_hierarchy(reader)->version)
		return;
	reader->poll++;
	make_recent(reader, cgroup_tree_get(&reader->tree, cpu_hierarchy(reader)->root));
	for (size_t i = 0; i < sample->nr_threads; i++)
		if (sample->threads[i].cgroup)
			follow_thread(reader, sample, &sample->threads[i]);
	for (size_t i = 0; i < reader->nr_recent; i++)
		read_usage(reader, reader->recent[i]);
	/* A sweep appends the active children that it finds, which are then swept in their turn. */
	for (size_t i = 0; i < reader->nr_recent; i++)
		sweep_if_unexplained(reader, reader->recent[i]);
	for (size_t i = 0; i < reader->nr_recent; i++)
		add_to_sample(reader, reader->recent[i], sample);
	drop_idle(reader);
	cgroup_tree_prune(&reader->tree);
}

void cgroups_close(struct cgroup_reader *reader)
{
	cgroup_tree_free(&reader->tree);
	free(reader->recent);
}
