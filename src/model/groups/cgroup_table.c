// SPDX-License-Identifier: MIT
#include "model/groups/cgroup_table.h"

#include <stdlib.h>

#include "base/memory.h"
#include "model/groups/cgroup_path.h"

struct group_sums group_sums_of(const struct task *task)
{
	return (struct group_sums){ .run_ns = task->counters[THREAD_RUN_NS],
				    .wait_ns = task->counters[THREAD_WAIT_NS],
				    .timeslices = task->counters[THREAD_TIMESLICES],
				    .listed = true,
				    .run_estimate = task->run_estimate,
				    .wait_estimate = task->wait_estimate || task->short_lived };
}

void group_sums_add(struct group_sums *total, const struct group_sums *part)
{
	total->run_ns += part->run_ns;
	total->wait_ns += part->wait_ns;
	total->timeslices += part->timeslices;
	total->listed |= part->listed;
	total->run_estimate |= part->run_estimate;
	total->wait_estimate |= part->wait_estimate;
}

struct cgroup_interval *cgroup_table_find(const struct cgroup_table *table, const char *path)
{
	size_t at;

	return map_get(&table->by_path, (uintptr_t)path, &at) ? &table->cgroups[at] : NULL;
}

bool cgroup_table_out_of_reach(const struct cgroup_table *table, const char *path)
{
	const struct cgroup_interval *cgroup = cgroup_table_find(table, path);

	return cgroup &&
	       (cgroup->was_read ? cgroup->out_of_reach : cgroup_is_outside_namespace(path));
}

static void add_counters(struct cgroup_interval *total, const struct cgroup_interval *part)
{
	total->changes.present |= part->changes.present;
	for (int i = 0; i < NR_CGROUP_COUNTERS; i++)
		total->changes.values[i] += part->changes.values[i];
	if (part->settings.quota_us) {
		total->settings.quota_us = part->settings.quota_us;
		total->settings.period_us = part->settings.period_us;
	}
}

static void add_reading(struct cgroup_interval *total, const struct cgroup_interval *part)
{
	const struct cgroup_settings earlier = total->settings;
	const bool partly_counted =
		total->was_read && cgroup_counted(&total->changes, CGROUP_USAGE_NS) !=
					   cgroup_counted(&part->changes, CGROUP_USAGE_NS);

	total->was_read = true;
	total->out_of_reach = part->out_of_reach;
	total->tick_sampled = part->tick_sampled;
	total->estimate |= part->estimate || partly_counted;
	total->settings = part->settings;
	total->settings.quota_us = earlier.quota_us;
	total->settings.period_us = earlier.period_us;
}

void cgroup_table_add(struct cgroup_table *table, const struct cgroup_interval *part)
{
	struct cgroup_interval *total = cgroup_table_find(table, part->path);

	if (!total) {
		map_set(&table->by_path, (uintptr_t)part->path, table->count);
		total = ARRAY_APPEND(table->cgroups, table->count);
		total->path = part->path;
	}
	if (part->settings.quota_us && !total->settings.quota_us)
		*ARRAY_APPEND(table->with_quota, table->nr_quotas) =
			(size_t)(total - table->cgroups);
	group_sums_add(&total->threads, &part->threads);
	if (part->was_read)
		add_reading(total, part);
	add_counters(total, part);
}

const struct cgroup_interval *cgroup_table_quota_over(const struct cgroup_table *table,
						      const char *path)
{
	const struct cgroup_interval *worst = NULL, *quota;

	for (size_t i = 0; (quota = cgroup_table_quota(table, i)); i++)
		if (cgroup_contains(quota->path, path) &&
		    (!worst || cgroup_throttled_ns(quota) > cgroup_throttled_ns(worst)))
			worst = quota;
	return worst;
}

void cgroup_table_add_tasks(struct cgroup_table *table, const struct task_table *tasks)
{
	for (size_t i = 0; i < tasks->nr_tasks; i++) {
		const struct task *task = &tasks->tasks[i];

		if (task->cgroup)
			cgroup_table_add(
				table, &(struct cgroup_interval){ .path = task->cgroup,
								  .threads = group_sums_of(task) });
	}
}

void cgroup_table_free(struct cgroup_table *table)
{
	free(table->cgroups);
	free(table->with_quota);
	map_free(&table->by_path);
	*table = (struct cgroup_table){ 0 };
}
