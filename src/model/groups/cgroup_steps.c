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
	const bool bridged = !adjacent && earlier &&
			     earlier->now.values[CGROUP_USAGE_NS] <= now->before[CGROUP_USAGE_NS];
	const uint64_t *before = bridged ? earlier->now.values : now->before;
	struct cgroup_interval change = { .path = now->path,
					  .was_read = true,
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

static void subtract_cgroups(struct interval *interval, const struct sample *from)
{
	const struct sample *to = interval->last;
	const bool adjacent = to->sequence == from->sequence + 1;
	struct map earlier = { 0 };

	for (size_t i = 0; !adjacent && i < from->nr_cgroups; i++)
		map_set(&earlier, (uintptr_t)from->cgroups[i].path, i);
	for (const struct cgroup_sample *now = to->cgroups;
	     now < ARRAY_END(to->cgroups, to->nr_cgroups); now++) {
		size_t at;
		const bool seen = map_get(&earlier, (uintptr_t)now->path, &at);
		struct cgroup_interval change =
			subtract_cgroup(seen ? &from->cgroups[at] : NULL, now, adjacent);

		change.estimate |= sample_scans_slow(from, to, interval->elapsed_ns);
		cgroup_table_add(&interval->cgroups, &change);
	}
	map_free(&earlier);
}

static struct map index_quotas(const struct quota *quotas, size_t count)
{
	struct map by_path = { 0 };

	for (size_t i = 0; i < count; i++)
		map_set(&by_path, (uintptr_t)quotas[i].path, i);
	return by_path;
}

/* A recording that has no cgroups member gives a quota's counts only from its second sample on. */
static void subtract_quotas(struct interval *interval, const struct sample *from)
{
	const struct sample *to = interval->last;
	struct map earlier = index_quotas(from->quotas, from->nr_quotas);

	for (size_t i = 0; i < to->nr_quotas; i++) {
		struct quota change = to->quotas[i];
		const struct cgroup_interval *cgroup =
			cgroup_table_find(&interval->cgroups, change.path);
		size_t at = 0;

		if (!cgroup && !map_get(&earlier, (uintptr_t)change.path, &at))
			continue;
		for (int k = 0; k < NR_THROTTLE_COUNTERS; k++)
			change.counters[k] = cgroup ? cgroup->changes.values[CGROUP_PERIODS + k]
						    : clamped_delta(from->quotas[at].counters[k],
								    change.counters[k]);
		*ARRAY_APPEND(interval->quotas, interval->nr_quotas) = change;
	}
	map_free(&earlier);
}

void interval_make_cgroups(struct interval *interval, const struct sample *from)
{
	subtract_cgroups(interval, from);
	subtract_quotas(interval, from);
}

static void add_quotas(struct interval *window, const struct interval *next)
{
	struct map by_path = index_quotas(window->quotas, next->nr_quotas ? window->nr_quotas : 0);

	for (size_t i = 0; i < next->nr_quotas; i++) {
		struct quota sum = next->quotas[i];
		size_t at;
		struct quota *quota = map_get(&by_path, (uintptr_t)sum.path, &at)
					      ? &window->quotas[at]
					      : ARRAY_APPEND(window->quotas, window->nr_quotas);

		for (int k = 0; k < NR_THROTTLE_COUNTERS; k++)
			sum.counters[k] += quota->counters[k];
		*quota = sum;
	}
	map_free(&by_path);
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
	size_t kept = 0;

	ARRAY_SORT(all.cgroups, all.count, heaviest_first);
	window->cgroups = (struct cgroup_table){ 0 };
	for (size_t i = 0; i < all.count; i++) {
		struct cgroup_interval cgroup = all.cgroups[i];

		if (i >= MOST_CGROUPS / 2) {
			do
				cgroup.path = cgroup_parent(&window->held, cgroup.path);
			while (cgroup.path && !cgroup_table_find(&window->cgroups, cgroup.path));
			cgroup.was_read = false;
		}
		if (cgroup.path)
			cgroup_table_add(&window->cgroups, &cgroup);
	}
	cgroup_table_free(&all);
	for (size_t i = 0; i < window->nr_quotas; i++)
		if (cgroup_table_find(&window->cgroups, window->quotas[i].path))
			window->quotas[kept++] = window->quotas[i];
	window->nr_quotas = kept;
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
	for (size_t i = 0; i < window->nr_quotas; i++)
		intern_hold(&used, window->quotas[i].path);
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
	add_quotas(window, next);
	if (MAX(window->cgroups.count, window->nr_quotas) > MOST_CGROUPS + next->cgroups.count)
		shed_light_cgroups(window);
	if (window->held.count > 2 * window->nr_held_in_use + LEAST_TO_RELEASE)
		release_unused(window);
}
