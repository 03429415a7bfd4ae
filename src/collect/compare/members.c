// SPDX-License-Identifier: MIT
#include "collect/compare/members.h"

#include <errno.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "parse/task_files.h"

/* What a poll read of one member, before it is added up. */
struct totals {
	bool valid;
	struct usage own, reaped;
};

static void usage_add(struct usage *sum, struct usage part)
{
	sum->cpu_ns += part.cpu_ns;
	sum->faults += part.faults;
}

static struct usage usage_between(struct usage from, struct usage to)
{
	return (struct usage){ clamped_delta(from.cpu_ns, to.cpu_ns),
			       clamped_delta(from.faults, to.faults) };
}

static struct member *find(const struct members *members, int pid)
{
	return ARRAY_FIND(&pid, members->list, members->count, order_by_int);
}

static void release(struct member *member)
{
	kfile_close(&member->stat_file);
	compare_threads_free(&member->threads);
	if (member->events)
		compare_events_close(member->events);
	free(member->events);
}

/* Drops those that went before the last poll, marks those no longer listed, and adds the new. */
static void update_list(struct members *members, const struct id_list *pids)
{
	struct member *list = xcalloc(members->count + pids->count + 1, sizeof(*list));
	size_t count = 0;

	for (size_t i = 0; i < members->count; i++) {
		struct member *member = &members->list[i];

		if (member->gone) {
			release(member);
			continue;
		}
		member->used_ns = 0;
		list[count] = *member;
		list[count++].gone =
			!ARRAY_FIND(&member->pid, pids->ids, pids->count, order_by_int);
	}
	for (size_t i = 0; i < pids->count; i++) {
		const struct member *known = find(members, pids->ids[i]);

		if (!known || known->gone)
			list[count++] = (struct member){ .pid = pids->ids[i],
							 .stat_file.one_record = true };
	}
	ARRAY_SORT(list, count, order_by_int);
	free(members->list);
	members->list = list;
	members->count = count;
}

/* After a failure that does not mean that it has gone, the next poll catches up. */
static struct totals read_stat(struct member *member)
{
	const uint64_t tick_ns = NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK);
	struct process_stat stat;
	struct thread leader;
	struct span text;

	if (!kfile_poll(&member->stat_file, &text, "/proc/%d/stat", member->pid)) {
		member->gone = errno == ESRCH;
		return (struct totals){ 0 };
	}
	if (!parse_task_stat(text, &leader, &stat) || !stat.nr_threads)
		return (struct totals){ 0 };
	member->gone = member->nr_polls && leader.start_ticks != member->start_ticks;
	if (member->gone)
		return (struct totals){ 0 };
	member->parent = stat.parent;
	member->start_ticks = leader.start_ticks;
	member->nr_threads = (int)stat.nr_threads;
	/* A main thread that has exited is a zombie too, while the others carry on. */
	member->zombie = leader.now.state == 'Z' && stat.nr_threads == 1;
	TEXT_COPY(member->comm, leader.comm);
	return (struct totals){ true,
				{ 0, stat.minor_faults + stat.major_faults },
				{ stat.reaped_ticks * tick_ns, stat.reaped_faults } };
}

static void read_clock(struct member *member, struct totals *now)
{
	struct timespec time;
	clockid_t clock;

	member->gone = clock_getcpuclockid(member->pid, &clock) || clock_gettime(clock, &time);
	if (!member->gone)
		now->own.cpu_ns = timespec_ns(time);
}

/* The member that will have waited for one that has gone, or NULL. */
static struct member *find_reaper(const struct members *members, const struct member *gone)
{
	struct member *ancestor = members->whole_tree ? find(members, gone->parent) : NULL;

	for (size_t i = 0; ancestor && ancestor->gone && i < members->count; i++)
		ancestor = find(members, ancestor->parent);
	return ancestor && !ancestor->gone ? ancestor : NULL;
}

static void expect_in_parent(struct members *members, const struct member *gone)
{
	struct member *reaper = find_reaper(members, gone);

	members->lost |= !reaper && !gone->zombie;
	if (!reaper)
		return;
	usage_add(&reaper->counted[1], gone->own);
	usage_add(&reaper->counted[1], gone->reaped);
}

/* What has not turned up in two polls never will: the parent ignores SIGCHLD. */
static struct usage not_yet_counted(struct member *parent, struct usage reaped)
{
	const struct usage past_older = usage_between(parent->counted[0], reaped);
	const struct usage fresh = usage_between(parent->counted[1], past_older);

	parent->counted[0] = usage_between(past_older, parent->counted[1]);
	parent->counted[1] = (struct usage){ 0 };
	return fresh;
}

static bool ignores_children(int pid)
{
	struct span status;

	return kfile_read(&status, "/proc/%d/status", pid) && parse_ignores_sigchld(status);
}

static void add_totals(struct members *members, struct member *member, const struct totals *now)
{
	struct usage used;

	if (!member->nr_polls++) {
		member->newborn =
			members->polled_ticks && member->start_ticks >= members->polled_ticks;
		if (!member->newborn) {
			member->own = now->own;
			member->reaped = now->reaped;
		}
	}
	/* A new process gets until the next poll to set up its signals. */
	if (members->whole_tree && member->nr_polls <= 2)
		member->ignores_children = ignores_children(member->pid);
	members->lost |= member->ignores_children && now->own.cpu_ns > member->own.cpu_ns;
	used = usage_between(member->own, now->own);
	member->used_ns = used.cpu_ns;
	usage_add(&members->total, used);
	if (members->whole_tree)
		usage_add(&members->total,
			  not_yet_counted(member, usage_between(member->reaped, now->reaped)));
	member->own = now->own;
	member->reaped = now->reaped;
}

/* Every cutime is read before any clock, so a child that is in a cutime is known to have gone. */
void members_poll(struct members *members, const struct id_list *pids, uint64_t listed_ticks)
{
	struct totals *all;

	update_list(members, pids);
	members->lost = false;
	all = xcalloc(members->count + 1, sizeof(*all));
	for (size_t i = 0; i < members->count; i++)
		if (!members->list[i].gone)
			all[i] = read_stat(&members->list[i]);
	for (size_t i = 0; i < members->count; i++)
		if (!members->list[i].gone)
			read_clock(&members->list[i], &all[i]);
	for (size_t i = 0; i < members->count; i++)
		if (members->list[i].gone)
			expect_in_parent(members, &members->list[i]);
	for (size_t i = 0; i < members->count; i++)
		if (!members->list[i].gone && all[i].valid)
			add_totals(members, &members->list[i], &all[i]);
	members->polled_ticks = listed_ticks;
	free(all);
}

void members_free(struct members *members)
{
	for (size_t i = 0; i < members->count; i++)
		release(&members->list[i]);
	free(members->list);
}
