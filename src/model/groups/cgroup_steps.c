// SPDX-License-Identifier: MIT
#include "model/groups/cgroup_steps.h"

#include <stdlib.h>

#include "base/memory.h"
#include "model/groups/cgroup_path.h"
#include "model/groups/process_info.h"

enum {
	/* Past this, a window drops its lightest cgroups. Their parents still count their usage. */
	MOST_CGROUPS = 8192,
	LEAST_TO_RELEASE = 4096
};

/* With samples lost in between, @now->before covers only the last stretch. */
static struct cgroup_interval subtract_cgroup(const struct cgroup_sample *earlier,
					      const struct cgroup_sample *now, bool adjacent)
{
	const bool bridged =
		earlier && (now->quota_only || (!adjacent && earlier->now.values[CGROUP_USAGE_NS] <=
								     now->before[CGROUP_USAGE_NS]));
	const uint64_t *before = bridged ? earlier->now.values : now->before;
	struct cgroup_interval change = { .path = now->path,
					  .was_read = !now->quota_only,
					  .out_of_reach = now->out_of_reach,
					  .tick_sampled = now->tick_sampled,
					  .estimate = now->late || !(adjacent || bridged),
					  .settings = now->settings };

	for (int i = 0; i < NR_CGROUP_COUNTERS; i++)
		if (cgroup_counted(&now->now, i))
			cgroup_count(&change.changes, i,
				     clamped_delta(before[i], now->now.values[i]));
	return change;
}

void interval_make_cgroups(struct interval *interval, const struct sample *from)
{
	const struct sample *to = interval->last;
	const bool adjacent = to->sequence == from->sequence + 1;
	struct map earlier = { 0 };

	for (size_t i = 0; i < from->nr_cgroups; i++)
		map_set(&earlier, (uintptr_t)from->cgroups[i].path, i);
	for (const struct cgroup_sample *now = to->cgroups;
	     now < ARRAY_END(to->cgroups, to->nr_cgroups); now++) {
		size_t at;
		const bool seen = map_get(&earlier, (uintptr_t)now->path, &at);
		struct cgroup_interval change =
			subtract_cgroup(seen ? &from->cgroups[at] : NULL, now, adjacent);

		change.estimate |= sample_scans_slow(from, to, interval->elapsed_ns);
		if (seen || !now->quota_only)
			cgroup_table_add(&interval->cgroups, &change);
	}
	map_free(&earlier);
}

static uint64_t weight(const struct cgroup_interval *cgroup)
{
	return MAX(cgroup->changes.values[CGROUP_USAGE_NS], cgroup->threads.run_ns) +
	       cgroup->threads.wait_ns;
}

static int heaviest_first(const void *a, const void *b)
{
	return ORDER(weight(b), weight(a));
}

/* The waits of a group that is dropped go to its parent, as its usage has already. */
static void shed_light_cgroups(struct interval *window)
{
	struct cgroup_table all = window->cgroups;

	ARRAY_SORT(all.cgroups, all.count, heaviest_first);
	window->cgroups = (struct cgroup_table){ 0 };
	for (size_t i = 0; i < all.count; i++) {
		struct cgroup_interval cgroup = all.cgroups[i];

		if (i >= MOST_CGROUPS / 2) {
			do
				cgroup.path = cgroup_parent(&window->held, cgroup.path);
			while (cgroup.path && !cgroup_table_find(&window->cgroups, cgroup.path));
			cgroup = (struct cgroup_interval){ .path = cgroup.path,
							   .threads = cgroup.threads };
		}
		if (cgroup.path)
			cgroup_table_add(&window->cgroups, &cgroup);
	}
	cgroup_table_free(&all);
}

static void hold_culprits(struct intern_set *set, const struct culprit *culprits, size_t count)
{
	for (size_t i = 0; i < count; i++)
		intern_hold(set, culprits[i].cgroup);
}

static void hold_task(struct intern_set *set, const struct task *task)
{
	intern_hold(set, task->cgroup);
	process_info_hold(set, task->process);
	if (task->latency)
		hold_culprits(set, task->latency->delayed_by.items,
			      task->latency->delayed_by.count);
}

/* Every interned pointer of a window that may outlive its first and last samples is named here. */
static void release_unused(struct interval *window)
{
	const struct worst_waits *worst = &window->latency.worst;
	struct intern_set used = { 0 };

	for (size_t i = 0; i < window->tasks.nr_tasks; i++)
		hold_task(&used, &window->tasks.tasks[i]);
	for (size_t i = 0; i < worst->count; i++)
		hold_culprits(&used, worst->items[i].delayed_by, worst->items[i].nr_culprits);
	for (size_t i = 0; i < window->cgroups.count; i++)
		intern_hold(&used, window->cgroups.cgroups[i].path);
	intern_set_free(&window->held);
	window->held = used;
	window->nr_held_in_use = used.count;
}

void interval_add_cgroups(struct interval *window, const struct interval *next)
{
	intern_hold_all(&window->held, &next->held);
	intern_hold_all(&window->held, &next->first->held);
	intern_hold_all(&window->held, &next->last->held);
	for (size_t i = 0; i < next->cgroups.count; i++)
		cgroup_table_add(&window->cgroups, &next->cgroups.cgroups[i]);
	if (window->cgroups.count > MOST_CGROUPS + next->cgroups.count)
		shed_light_cgroups(window);
	if (window->held.count > 2 * window->nr_held_in_use + LEAST_TO_RELEASE)
		release_unused(window);
}
