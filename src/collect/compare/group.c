// SPDX-License-Identifier: MIT
#include "collect/compare/group.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "collect/cgroup/files.h"
#include "collect/compare/descendants.h"
#include "collect/compare/members.h"
#include "collect/workload/members.h"

struct group_side {
	struct workload_members listed;
	/* A tree is listed here instead. Its zombies must stay until they are in a cutime. */
	struct descendants tree;
	struct members members;
	struct thread_sums sums;

	struct pmu_plan plan;
	struct compare_events events; /* of the whole side, unless @by_member */
	bool by_member;
	bool any_member_counted;

	struct cgroup_files files;
	bool has_usage; /* without it, even a cgroup goes by its members' clocks */
	uint64_t start_usage_ns;
	uint64_t unseen_ns; /* of a tree: what perf saw, and no clock or cutime did */

	uint64_t start_ns;
	struct compare_process now;
};

static enum workload_kind kind_of(const struct group_side *group)
{
	return group->listed.workload.kind;
}

const struct workload *group_side_workload(const struct group_side *group)
{
	return &group->listed.workload;
}

const struct id_list *group_side_pids(const struct group_side *group)
{
	return kind_of(group) == WORKLOAD_TREE ? &group->tree.pids : &group->listed.pids;
}

static void list_members(struct group_side *group)
{
	if (kind_of(group) == WORKLOAD_TREE)
		descendants_update(&group->tree);
	else
		workload_members_update(&group->listed);
}

struct group_side *group_side_open(const struct workload *workload, struct error *error)
{
	struct group_side *group = xcalloc(1, sizeof(*group));

	if (workload_members_open(&group->listed, workload, error)) {
		free(group);
		return NULL;
	}
	compare_process_init(&group->now);
	TEXT_COPY(group->now.workload, workload->spelling);
	group->listed.workload.spelling = group->now.workload;
	group->tree.root = workload->pid;
	group->members.whole_tree = workload->kind == WORKLOAD_TREE;
	list_members(group);
	/* Every side of a recording has a PID, which never changes. */
	group->now.pid = workload->pid		    ? workload->pid
			 : group->listed.pids.count ? group->listed.pids.ids[0]
						    : 1;
	TEXT_COPY(group->now.comm,
		  workload->kind == WORKLOAD_CGROUP ? basename(workload->name) : workload->name);
	return group;
}

static bool read_usage(struct group_side *group, uint64_t *usage_ns)
{
	struct cgroup_counters counters = { 0 };

	cgroup_read_usage(&group->files, &counters);
	*usage_ns = counters.values[CGROUP_USAGE_NS];
	return cgroup_counted(&counters, CGROUP_USAGE_NS);
}

static void find_usage(struct group_side *group)
{
	const struct id_list *pids = &group->listed.pids;

	group->files = (struct cgroup_files){ .mounts = &group->listed.mounts,
					      .path = group->listed.workload.name };
	if (pids->count)
		cgroup_check_hierarchies(&group->files, pids->ids[0], pids->ids[0]);
	group->has_usage = read_usage(group, &group->start_usage_ns);
}

/* The kernel refuses without CAP_PERFMON, or if perf_event is on another hierarchy than cpu. */
static void attach_cgroup(struct group_side *group)
{
	struct cgroup_directory directory;
	struct cpumask online;
	int fd;

	if (!cgroup_directory(&group->listed.mounts.hierarchies[HIERARCHY_CPU],
			      group->listed.workload.name, &directory) ||
	    !kfile_read_cpus(&online, "/sys/devices/system/cpu/online"))
		return;
	fd = kfile_open(O_RDONLY | O_DIRECTORY, "%s", directory.text);
	if (fd < 0)
		return;
	compare_events_attach_cgroup(&group->events, &group->plan, fd, &online);
	close(fd);
}

static void list_threads(void *context, struct id_list *tids)
{
	struct group_side *group = context;
	const struct id_list *pids = group_side_pids(group);
	struct id_list own = { 0 };

	list_members(group);
	tids->count = 0;
	for (size_t i = 0; i < pids->count; i++)
		if (kfile_list(&own, "", "/proc/%d/task", pids->ids[i]))
			for (size_t thread = 0; thread < own.count; thread++)
				*ARRAY_APPEND(tids->ids, tids->count) = own.ids[thread];
	ARRAY_SORT(tids->ids, tids->count, order_by_int);
	free(own.ids);
}

/* A member that perf refuses is passed over, and its CPU time stays uncovered. */
static void attach_member(struct group_side *group, struct member *member)
{
	member->events = xcalloc(1, sizeof(*member->events));
	compare_events_attach(member->events, &group->plan, member->pid, true);
	group->now.user_only |= member->events->user_only;
	if (!group->any_member_counted && member->events->why[COMPARE_CYCLES] != REASON_EXITED)
		compare_events_read(member->events, group->now.counts, 0, false);
	group->any_member_counted |= member->events->nr_sets > 0;
}

/* Gives the CPU time that perf saw. What it missed of @used_ns is left to be scaled up for. */
static uint64_t read_member_events(struct group_side *group, uint64_t used_ns)
{
	struct compare_count *counts = group->now.counts;
	uint64_t seen_ns = 0, covered_ns = 0;

	for (size_t i = 0; i < group->members.count; i++) {
		struct member *member = &group->members.list[i];

		if (!member->events && !member->gone) {
			attach_member(group, member);
		} else if (member->events && member->events->nr_sets &&
			   (member->used_ns || member->gone)) {
			const uint64_t own_ns =
				compare_events_read(member->events, counts, member->used_ns, false);

			seen_ns += own_ns;
			covered_ns += member->gone ? own_ns : member->used_ns;
		}
	}
	for (int i = 0; i < MAX_COMPARE_COUNTERS; i++)
		if (compare_counter_is_hardware(i) && !counts[i].raw.why)
			counts[i].raw.enabled_ns += clamped_delta(covered_ns, used_ns);
	return seen_ns;
}

static void poll_threads(struct group_side *group)
{
	struct compare_process *now = &group->now;
	struct cpumask allowed = { 0 };

	now->nr_processes = now->nr_threads = now->nr_covered = 0;
	for (size_t i = 0; i < group->members.count; i++) {
		struct member *member = &group->members.list[i];
		const struct compare_events *events =
			group->by_member ? member->events : &group->events;

		if (member->gone || !member->nr_polls)
			continue;
		if (member->used_ns || !member->threads.nr_polls)
			compare_threads_poll(&member->threads, member->pid, member->newborn,
					     &group->sums);
		if (member->pid == group->tree.root)
			TEXT_COPY(now->comm, member->comm);
		if (member->zombie)
			continue;
		now->nr_processes++;
		now->nr_threads += (int)member->threads.tids.count;
		now->nr_covered +=
			events ? compare_events_covered(events, &member->threads.tids) : 0;
		compare_threads_allowed(&member->threads, &allowed);
	}
	if (!cpumask_empty(&allowed))
		now->allowed = cpumask_intern(&allowed);
	if (!cpumask_empty(&group->sums.ran))
		now->ran = cpumask_intern(&group->sums.ran);
}

/* Since the start. A cgroup that is removed has ended, even if another takes its path. */
static uint64_t read_cpu_ns(struct group_side *group)
{
	const uint64_t inode = group->files.inode;
	uint64_t usage_ns;

	if (!group->has_usage)
		return group->members.total.cpu_ns + group->unseen_ns;
	group->now.exited = !read_usage(group, &usage_ns) || group->files.inode != inode;
	return group->now.exited ? 0 : clamped_delta(group->start_usage_ns, usage_ns);
}

/* perf's time includes what a hypervisor stole, so it stands in only where the clocks lost some. */
static uint64_t make_up_for_loss(struct group_side *group, uint64_t used_ns, uint64_t seen_ns)
{
	const uint64_t unseen_ns = clamped_delta(used_ns, seen_ns);

	if (group->has_usage || !group->members.lost)
		return 0;
	group->now.tail_lost |= !group->events.whole;
	group->unseen_ns += unseen_ns;
	return unseen_ns;
}

static void poll_group(struct group_side *group)
{
	const uint64_t listed_ticks = ticks_since_boot();
	struct compare_process *now = &group->now;
	const uint64_t before_ns = now->counts[COMPARE_TASK_CLOCK].scaled;
	uint64_t used_ns, seen_ns;

	list_members(group);
	members_poll(&group->members, group_side_pids(group), listed_ticks);
	used_ns = clamped_delta(before_ns, read_cpu_ns(group));
	seen_ns = group->by_member ? read_member_events(group, used_ns)
				   : compare_events_read(&group->events, now->counts, used_ns,
							 now->nr_covered < now->nr_threads);
	used_ns += make_up_for_loss(group, used_ns, seen_ns);
	poll_threads(group);
	compare_count_set(&now->counts[COMPARE_TASK_CLOCK], before_ns + used_ns, 0, 0);
	compare_count_set(&now->counts[COMPARE_FAULTS], group->members.total.faults,
			  before_ns + used_ns, group->members.total.cpu_ns);
	thread_sums_report(&group->sums, group->by_member ? NULL : &group->events, now->counts);
	/* A name or a cgroup that is empty may get new members. */
	now->exited |= kind_of(group) == WORKLOAD_TREE && !now->nr_processes;
	if (now->exited)
		now->tail_ns = used_ns;
	else
		now->alive_ns = monotonic_ns() - group->start_ns;
}

/* There may be no member to try them on yet, so they are tried on ourselves. */
static void find_missing_events(struct group_side *group)
{
	struct compare_count *counts = group->now.counts;

	compare_events_close(&group->events);
	compare_events_try(&group->events, &group->plan);
	compare_events_read(&group->events, counts, 0, false);
	compare_events_close(&group->events);
	for (int i = 0; i < MAX_COMPARE_COUNTERS; i++)
		counts[i] = (struct compare_count){ .raw.why = counts[i].raw.why };
}

void group_side_start(struct group_side *group, const struct pmu_plan *plan, bool leave_half)
{
	group->plan = *plan;
	if (kind_of(group) == WORKLOAD_TREE) {
		compare_events_attach_tree(&group->events, plan, list_threads, group, leave_half);
	} else if (kind_of(group) == WORKLOAD_CGROUP) {
		attach_cgroup(group);
		find_usage(group);
	}
	group->by_member = kind_of(group) != WORKLOAD_TREE && !group->events.nr_sets;
	if (group->by_member)
		find_missing_events(group);
	group->now.user_only = group->events.user_only;
	group->start_ns = monotonic_ns();
	poll_group(group);
}

const struct compare_process *group_side_poll(struct group_side *group)
{
	if (!group->now.exited)
		poll_group(group);
	return &group->now;
}

struct side_waits group_side_waits(const struct group_side *group, const struct switch_log *log)
{
	int *pids = xcalloc(group->members.count + 1, sizeof(*pids));
	const struct wait_filter filter = {
		pids, group->members.count, kind_of(group) == WORKLOAD_TREE,
		kind_of(group) == WORKLOAD_CGROUP ? group->listed.workload.name : NULL
	};
	struct side_waits waits;

	for (size_t i = 0; i < group->members.count; i++)
		pids[i] = group->members.list[i].pid;
	waits = side_waits_pick(log, &filter);
	free(pids);
	return waits;
}

void group_side_close(struct group_side *group)
{
	if (!group)
		return;
	compare_events_close(&group->events);
	members_free(&group->members);
	descendants_free(&group->tree);
	workload_members_close(&group->listed);
	cgroup_close_files(&group->files);
	free(group);
}
