// SPDX-License-Identifier: MIT
#include "model/fold/unfold.h"

#include <stdlib.h>

#include "base/memory.h"

/* A damaged file could ask for any number. */
enum {
	MOST_UNFOLDED = 1 << 16
};

const int folded_cpu_tallies[NR_FOLDED_TALLIES] = {
	TALLY_BUSY_NS,
	TALLY_ACCOUNTED_NS,
	TALLY_ALIASED_NS,
	TALLY_UNATTRIBUTED_NS,
	TALLY_WAIT_NS,
	TALLY_TIMESLICES,
	TALLY_EVENTS + EVENT_SWITCHES,
	TALLY_EVENTS + EVENT_MIGRATIONS,
};

void unfold_totals(struct interval *interval)
{
	const struct sample *last = interval->last;
	const struct fold_totals *totals = last->folded;

	if (!totals)
		return;
	interval->folding.nr_polls = 1;
	interval->folding.nr_cgroups = totals->nr_cgroups;
	for (size_t i = 0; i < last->nr_threads; i++)
		interval->folding.nr_threads += last->threads[i].folded.nr_threads;
	for (size_t i = 0; i < interval->tasks.nr_tasks; i++)
		interval->tasks.tasks[i].folded_polls = 1;
	if (totals->nr_cpus != interval->nr_cpus || last->sequence != interval->first->sequence + 1)
		return;
	for (size_t i = 0; i < interval->nr_cpus; i++) {
		for (size_t k = 0; k < NR_FOLDED_TALLIES; k++) {
			struct tally *tally = &interval->cpus[i].tallies[folded_cpu_tallies[k]];

			*tally = totals->cpus[i][k];
			tally->coverage.span_ns = tally_known(tally) ? interval->elapsed_ns : 0;
		}
	}
}

/* The next CPU that it may use, round and round. */
static int next_cpu(const struct interval *interval, const struct task *sum, size_t *turn)
{
	for (size_t tries = 0; tries < interval->nr_cpus; tries++) {
		const int cpu = interval->cpus[(*turn)++ % interval->nr_cpus].id;

		if (!sum->affinity || cpumask_has(sum->affinity, cpu))
			return cpu;
	}
	return sum->cpu;
}

static void share_culprits(struct latency *share, const struct task *sum, uint32_t count)
{
	if (sum->latency)
		culprits_merge(&share->delayed_by, &sum->latency->delayed_by);
	for (size_t i = 0; i < share->delayed_by.count; i++)
		share->delayed_by.items[i].wait_ns /= count;
}

/* They get IDs below the sums' own, and above any real one. */
static void split_sum(struct task_table *table, const struct interval *interval,
		      const struct task *sum, size_t *turn)
{
	const struct folded_threads *folded = &sum->folded;
	const uint32_t count = (uint32_t)CLAMP(clamped_delta(table->nr_tasks, MOST_UNFOLDED), 1,
					       folded->nr_threads);
	const int first_id = FIRST_FOLDED_ID - 1 - (int)table->nr_tasks;
	struct latency share = { 0 };
	struct task part = *sum;

	share_culprits(&share, sum, count);
	part.latency = sum->latency ? &share : NULL;
	for (int k = 0; k < NR_THREAD_COUNTERS; k++)
		part.counters[k] /= count;
	for (uint32_t i = 0; i < count; i++) {
		part.tid = first_id - (int)i;
		part.pid = first_id - (int)(i % MAX(folded->nr_processes, 1));
		part.runnable_polls = i < folded->nr_runnable;
		part.state = part.runnable_polls ? 'R' : 'S';
		part.cpu = folded->any_cpu ? next_cpu(interval, sum, turn) : sum->cpu;
		task_table_place(table, &(struct placement){ task_table_add(table, &part), part.cpu,
							     part.counters[THREAD_RUN_NS], true });
	}
	latency_free(&share);
}

static bool is_single(const struct task *task, const void *context)
{
	(void)context;
	return !task->folded.nr_threads;
}

struct task_table unfold_tasks(const struct interval *interval)
{
	struct task_table table = { 0 };
	size_t turn = 0;

	task_table_merge(&table, &interval->tasks, is_single, NULL);
	for (size_t i = 0; i < interval->tasks.nr_tasks; i++)
		if (interval->tasks.tasks[i].folded.nr_threads)
			split_sum(&table, interval, &interval->tasks.tasks[i], &turn);
	return table;
}
