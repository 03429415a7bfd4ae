// SPDX-License-Identifier: MIT
#include "model/latency/heat.h"

#include <stdlib.h>

#include "base/memory.h"
#include "model/latency/latency_metrics.h"
#include "model/metrics/task_rows.h"

enum {
	BUCKETS_PER_ROW = 2 * BUCKETS_PER_DOUBLING,
	MOST_COLUMNS = 256
};

struct counts {
	uint32_t key;
	uint64_t max_ns;
	uint64_t rows[HEAT_ROWS];
};

uint32_t heat_key(const struct task *thread)
{
	const uint64_t key = task_process_key(thread);

	return (uint32_t)(key >> 32 ^ key);
}

uint64_t heat_row_start_ns(int row)
{
	return row ? bucket_start_ns((uint32_t)(MICROSECOND_BUCKET + row * BUCKETS_PER_ROW)) : 0;
}

static void add_waits(struct counts *counts, const struct histogram *waits)
{
	for (size_t i = 0; i < waits->nr_buckets; i++) {
		const int row =
			((int)waits->buckets[i].bucket - MICROSECOND_BUCKET) / BUCKETS_PER_ROW;

		counts->rows[CLAMP(row, 0, HEAT_ROWS - 1)] += waits->buckets[i].count;
	}
	counts->max_ns = MAX(counts->max_ns, waits->max_ns);
}

/* The first item is the machine's, and the rest are one for each process. */
static struct counts *count_waits(const struct interval *interval, size_t *count)
{
	struct counts *all = xcalloc(1 + interval->tasks.nr_tasks, sizeof(*all));
	struct map positions = { 0 };

	*count = 1;
	for (size_t i = 0; i < interval->nr_cpus; i++)
		add_waits(all, latency_of_cpu(interval, interval->cpus[i].id));
	for (size_t i = 0; i < interval->tasks.nr_tasks; i++) {
		const struct task *task = &interval->tasks.tasks[i];
		size_t at = *count;

		if (!task->latency)
			continue;
		if (!map_get(&positions, heat_key(task), &at))
			map_set(&positions, heat_key(task), (*count)++);
		all[at].key = heat_key(task);
		add_waits(&all[at], &task->latency->waits);
	}
	map_free(&positions);
	return all;
}

static int longest_first(const void *a, const void *b)
{
	return ORDER(((const struct counts *)b)->max_ns, ((const struct counts *)a)->max_ns);
}

struct heat heat_make(const struct interval *interval)
{
	struct heat heat = { 0 };
	struct counts *all;

	if (latency_why_missing(interval))
		return heat;
	all = count_waits(interval, &heat.count);
	ARRAY_SORT(all + 1, heat.count - 1, longest_first);
	heat.truncated = heat.count > MOST_COLUMNS;
	heat.count = MIN(heat.count, MOST_COLUMNS);
	heat.columns = xcalloc(heat.count, sizeof(*heat.columns));
	for (size_t i = 0; i < heat.count; i++) {
		heat.columns[i].key = all[i].key;
		for (int row = 0; row < HEAT_ROWS; row++)
			for (uint64_t left = all[i].rows[row]; left; left /= 10)
				heat.columns[i].digits[row]++;
	}
	free(all);
	return heat;
}

const struct heat_column *heat_find(const struct heat *heat, uint32_t key)
{
	static const struct heat_column no_waits;

	for (size_t i = 0; i < heat->count; i++)
		if (heat->columns[i].key == key)
			return &heat->columns[i];
	return heat->count && !heat->truncated ? &no_waits : NULL;
}
