// SPDX-License-Identifier: MIT
#include "collect/waits/blame.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

/* For a time that no history covers. No thread has this ID. */
#define UNKNOWN_TID UINT32_MAX

static const struct culprit unknown = { .kind = CULPRIT_UNKNOWN };

static struct culprit culprit_of(const struct blame *blame, uint32_t tid)
{
	const struct seen_task *task = seen_tasks_find(blame->seen, tid);
	struct culprit culprit = { .kind = CULPRIT_TASK };

	if (!tid)
		return (struct culprit){ .kind = CULPRIT_IDLE };
	if (!task)
		return unknown;
	if (task->thread.pid == blame->victim->thread.pid)
		return (struct culprit){ .kind = CULPRIT_SELF };
	culprit.pid = task->thread.pid;
	culprit.cgroup = task->cgroup;
	memcpy(culprit.comm, task->process_comm, sizeof(culprit.comm));
	return culprit;
}

static void append_part(struct blame *blame, struct culprit holder)
{
	if (blame->nr_parts == blame->room) {
		blame->room = 2 * blame->room + 16;
		blame->parts = xreallocarray(blame->parts, blame->room, sizeof(*blame->parts));
	}
	blame->parts[blame->nr_parts++] = (struct wait_part){ holder, 0 };
}

/* Threads of one process that take turns make one part, and are looked up once. */
static void add_part(struct blame *blame, uint32_t tid, uint64_t length_ns)
{
	struct part_member *member = &blame->members[tid % ARRAY_SIZE(blame->members)];

	if (!length_ns)
		return;
	if (!blame->nr_parts || member->tid != tid || member->part != blame->parts_ever) {
		const struct culprit holder = culprit_of(blame, tid);

		if (!blame->nr_parts ||
		    !culprit_same(&holder, &blame->parts[blame->nr_parts - 1].holder)) {
			append_part(blame, holder);
			blame->parts_ever++;
		}
		*member = (struct part_member){ tid, blame->parts_ever };
	}
	blame->parts[blame->nr_parts - 1].holder.wait_ns += length_ns;
	blame->nr_examined++;
}

static const struct hook_switch *switch_at(const struct switch_history *history, uint64_t number)
{
	return &history->ring[number & history->mask];
}

/* The number of the first switch that is later than the time; history->end if none is. */
static uint64_t first_after(const struct switch_history *history, uint64_t time_ns)
{
	uint64_t low = history->first, high = history->end;

	while (low < high) {
		const uint64_t middle = low + (high - low) / 2;

		if (switch_at(history, middle)->time_ns <= time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Who held the CPU up to that switch, or holds it still. */
static uint32_t holder_before(const struct switch_history *history, uint64_t number)
{
	if (history->first == history->end || (number == history->first && number))
		return UNKNOWN_TID;
	return number < history->end ? switch_at(history, number)->prev_tid
				     : switch_at(history, number - 1)->next_tid;
}

/* With too many switches, equal steps of time are sampled, which favours no length of timeslice. */
static void add_sampled_parts(struct blame *blame, const struct switch_history *history,
			      uint64_t from_ns, uint64_t to_ns)
{
	for (size_t left = blame->most_switches; left; left--) {
		const uint64_t step_ns = (to_ns - from_ns) / left;
		const uint64_t number = first_after(history, from_ns + step_ns / 2);

		add_part(blame, holder_before(history, number), step_ns);
		from_ns += step_ns;
	}
	blame->sampled = true;
}

static void add_time_on_cpu(struct blame *blame, size_t cpu, uint64_t from_ns, uint64_t to_ns)
{
	static const struct switch_history none;
	const struct switch_history *history =
		cpu < blame->nr_cpus ? &blame->histories[cpu] : &none;
	uint64_t number = first_after(history, from_ns);

	if (first_after(history, to_ns) > number + blame->most_switches) {
		add_sampled_parts(blame, history, from_ns, to_ns);
		return;
	}
	for (; from_ns < to_ns; number++) {
		const uint64_t switch_ns =
			number < history->end ? switch_at(history, number)->time_ns : to_ns;
		const uint64_t until_ns = CLAMP(switch_ns, from_ns, to_ns);

		add_part(blame, holder_before(history, number), until_ns - from_ns);
		from_ns = until_ns;
	}
}

/* The lower, the surer that the victim was throttled then: its own cgroup cannot have run. */
static int throttling_rank(const struct blame *blame, const struct culprit *holder)
{
	if (holder->kind == CULPRIT_IDLE)
		return 0;
	if (holder->kind == CULPRIT_SELF ||
	    (holder->cgroup && holder->cgroup == blame->victim->cgroup))
		return 2;
	return 1;
}

/* The kernel tells for how long the victim was throttled, but not when. */
static void take_out_throttling(struct blame *blame, uint64_t throttled_ns)
{
	for (int rank = 0; rank <= 2; rank++) {
		for (size_t i = 0; i < blame->nr_parts && throttled_ns; i++) {
			struct wait_part *part = &blame->parts[i];

			if (throttling_rank(blame, &part->holder) != rank)
				continue;
			part->throttled_ns = MIN(throttled_ns, part->holder.wait_ns);
			part->holder.wait_ns -= part->throttled_ns;
			throttled_ns -= part->throttled_ns;
		}
	}
}

/* The hooks remember the CPU before the last migration, but none before that. */
void blame_examine(struct blame *blame, const struct seen_task *victim,
		   const struct hook_long_wait *long_wait, int cpu)
{
	const struct hook_wait *wait = &long_wait->wait;
	const uint64_t moved_ns = CLAMP(wait->moved_ns, wait->start_ns, long_wait->end_ns);
	const uint64_t earlier_ns = CLAMP(wait->moved_earlier_ns, wait->start_ns, moved_ns);

	blame->victim = victim;
	blame->nr_parts = blame->nr_examined = 0;
	blame->sampled = false;
	add_part(blame, UNKNOWN_TID, earlier_ns - wait->start_ns);
	if (moved_ns > earlier_ns)
		add_time_on_cpu(blame, wait->moved_from_cpu, earlier_ns, moved_ns);
	add_time_on_cpu(blame, (size_t)cpu, moved_ns, long_wait->end_ns);
	take_out_throttling(blame, wait->throttled_ns);
}

static struct culprit throttling_in(const struct wait_part *part)
{
	return (struct culprit){ .kind = CULPRIT_THROTTLED, .wait_ns = part->throttled_ns };
}

void blame_add_to(const struct blame *blame, struct culprits *list)
{
	for (size_t i = 0; i < blame->nr_parts; i++) {
		const struct culprit throttling = throttling_in(&blame->parts[i]);

		culprits_add(list, &throttling);
		culprits_add(list, &blame->parts[i].holder);
	}
	list->estimate |= blame->sampled;
}

static struct culprit holder_at(const struct blame *blame, uint64_t offset_ns)
{
	for (size_t i = 0; i < blame->nr_parts; i++) {
		const struct wait_part *part = &blame->parts[i];

		if (offset_ns < part->throttled_ns)
			return throttling_in(part);
		if (offset_ns < part->throttled_ns + part->holder.wait_ns)
			return part->holder;
		offset_ns -= part->throttled_ns + part->holder.wait_ns;
	}
	return unknown;
}

void blame_describe(const struct blame *blame, struct worst_wait *worst)
{
	struct culprits list = { 0 };

	blame_add_to(blame, &list);
	culprits_trim(&list, WORST_NAMED_CULPRITS);
	for (size_t i = 0; i < list.count; i++)
		worst->delayed_by[i] = list.items[i];
	worst->nr_culprits = list.count;
	worst->estimate = list.estimate;
	for (uint64_t cell = 0; cell < STRIP_CELLS; cell++) {
		const struct culprit holder =
			holder_at(blame, worst->wait_ns * (2 * cell + 1) / STRIP_CELLS / 2);

		worst->strip[cell] = (uint8_t)culprits_position(&list, &holder);
	}
	culprits_free(&list);
}

void blame_free(struct blame *blame)
{
	free(blame->parts);
}
