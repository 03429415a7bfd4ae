// SPDX-License-Identifier: MIT
/*
 * A sum is a row of a task table that stands for several threads. It has their counters, their run
 * time on each CPU and their timed waits, but no PID. Its threads share a process name, a cgroup,
 * a user and their scheduling settings, so totals by any of those are the same with sums as
 * without. Groups, findings and reports take it as they take any other row.
 *
 * Sums bound two things: a sample in a recorder's folder, and a window over a fork storm. In both
 * the heaviest rows stay as they are, and the rest are summed. If that makes too many sums, the
 * lightest names, users and settings are dropped, and the lightest cgroups are replaced by an
 * ancestor. The table then says what was lost, so that the totals which it touches are marked.
 *
 * A summed sample has the raw counters of the threads that stay, like any other. Its sums cover
 * the interval since the poll before. It also holds the few figures of each CPU that are worked
 * out thread by thread, since the sums could only approximate them.
 */
#include "model/interval/sums.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "model/findings/findings.h"
#include "model/interval/steps.h"

/* The limits of a sample. Each grows by one for every CPU, and that of the sums by two. */
enum {
	KEPT_THREADS = 40,
	KEPT_CGROUPS = 32,
	MOST_SUMS = 128
};

/* In a summed sample, a list of culprits names this many. The rest are merged. */
enum {
	KEPT_CULPRITS = 6
};

const int summed_cpu_tallies[NR_SUMMED_TALLIES] = {
	TALLY_BUSY_NS,
	TALLY_ACCOUNTED_NS,
	TALLY_ALIASED_NS,
	TALLY_UNATTRIBUTED_NS,
	TALLY_WAIT_NS,
	TALLY_TIMESLICES,
	TALLY_EVENTS + EVENT_SWITCHES,
	TALLY_EVENTS + EVENT_MIGRATIONS,
};

/* Something that competes to be kept: the item at position @at of some array. */
struct candidate {
	uint64_t weight;
	size_t at;
};

static int heaviest_first(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return a->weight != b->weight ? ORDER(b->weight, a->weight) : ORDER(a->at, b->at);
}

/* Gives a flag for each position, set for the @most heaviest that weigh anything. Frees the list.
 */
static bool *choose_heaviest(struct candidate *candidates, size_t count, size_t most)
{
	bool *chosen = xcalloc(count, sizeof(*chosen));

	ARRAY_SORT(candidates, count, heaviest_first);
	for (size_t i = 0; i < MIN(count, most); i++)
		chosen[candidates[i].at] = candidates[i].weight > 0;
	free(candidates);
	return chosen;
}

static uint64_t task_weight(const struct task *task)
{
	return 1 + task->counters[THREAD_RUN_NS] + task->counters[THREAD_WAIT_NS];
}

/* The job of summing the rows of @table that are not @kept. */
struct job {
	const struct task_table *table;
	const bool *kept;
	struct intern_set *held; /* gets what the sums point to */
	struct map traits;	 /* the keys of the traits that sums may have, if not all */
};

static bool may_have(const struct job *job, const struct task *task, enum trait trait)
{
	return !job->traits.count || map_has(&job->traits, task_trait(task, trait));
}

/* A cgroup brings its ancestors, so that the totals of those are whole too. */
static void allow_trait(struct job *job, struct task task, enum trait trait)
{
	do {
		map_set(&job->traits, task_trait(&task, trait), 0);
	} while (trait == TRAIT_CGROUP && task.cgroup &&
		 (task.cgroup = cgroup_parent(job->held, task.cgroup)));
}

/*
 * Allows the @most heaviest values of a trait, and those of the kept rows. So within one table a
 * name or a cgroup has either all its time or none.
 */
static void allow_heaviest(struct job *job, enum trait trait, size_t most)
{
	const struct task_table *table = job->table;
	struct candidate *values = xcalloc(table->nr_tasks, sizeof(*values));
	struct map first_with = { 0 };
	bool *chosen;

	for (size_t i = 0; i < table->nr_tasks; i++) {
		const uint64_t key = task_trait(&table->tasks[i], trait);
		size_t first = i;

		if (!map_get(&first_with, key, &first))
			map_set(&first_with, key, i);
		values[i].at = i;
		values[first].weight += task_weight(&table->tasks[i]);
	}
	chosen = choose_heaviest(values, table->nr_tasks, most);
	for (size_t i = 0; i < table->nr_tasks; i++)
		if (chosen[i] || job->kept[i])
			allow_trait(job, table->tasks[i], trait);
	map_free(&first_with);
	free(chosen);
}

/* Takes from a sum the traits that it may not have, and gives the mask of those. */
static unsigned int drop_traits(const struct job *job, struct task *sum)
{
	const bool named = may_have(job, sum, TRAIT_NAME);
	unsigned int lost = named ? 0 : LOST_NAMES;

	if (!named)
		TEXT_COPY(sum->comm, "(others)");
	if (!named || !may_have(job, sum, TRAIT_USER))
		sum->process = NULL;
	if (!named || !may_have(job, sum, TRAIT_SETTINGS)) {
		sum->policy = POLICY_MIXED;
		sum->priority = 0;
		sum->affinity = NULL;
	}
	for (; sum->cgroup && !may_have(job, sum, TRAIT_CGROUP); lost |= LOST_CGROUPS)
		sum->cgroup = cgroup_parent(job->held, sum->cgroup);
	return lost;
}

/* Each process is counted once, by its first row. One that has a kept row is counted there. */
static void add_sums(struct task_table *sums, const struct job *job)
{
	const struct task_table *table = job->table;
	size_t *positions = xcalloc(table->nr_tasks, sizeof(*positions));
	struct map counted = { 0 };

	for (size_t i = 0; i < table->nr_tasks; i++)
		if (job->kept[i])
			map_set(&counted, (uint64_t)table->tasks[i].pid, 0);
	for (size_t i = 0; i < table->nr_tasks; i++) {
		const struct task *task = &table->tasks[i];
		struct task sum;

		positions[i] = SIZE_MAX;
		if (job->kept[i])
			continue;
		sum = task_as_sum(task);
		/* A short-lived row has a process only if a poll has seen, and so counted, that. */
		if (!task_is_sum(task) && !(task->short_lived && task->process))
			sum.sum_processes = !map_has(&counted, (uint64_t)task->pid);
		map_set(&counted, (uint64_t)task->pid, 0);
		sums->lost |= drop_traits(job, &sum);
		positions[i] = task_table_add(sums, &sum);
	}
	task_table_copy_placements(sums, table, positions);
	map_free(&counted);
	free(positions);
}

void sum_set_user(struct task *sum, uint32_t uid, const char *user, struct intern_set *held)
{
	sum->process = process_info_intern(
		held, &(struct process_info){ .uid = uid, .user = user, .name = sum->comm });
}

/* Gives the sums of the rows that are not @kept. It drops traits until @most sums are enough. */
static struct task_table make_sums(const struct task_table *table, const bool *kept, size_t most,
				   struct intern_set *held)
{
	struct job job = { .table = table, .kept = kept, .held = held };
	struct task_table sums = { 0 };

	add_sums(&sums, &job);
	for (size_t values = most; sums.nr_tasks > most && values; values = values * 2 / 3) {
		task_table_free(&sums);
		for (enum trait trait = 0; trait < NR_TRAITS; trait++)
			allow_heaviest(&job, trait, values);
		add_sums(&sums, &job);
		map_free(&job.traits);
	}
	for (struct task *sum = sums.tasks; sum < ARRAY_END(sums.tasks, sums.nr_tasks); sum++)
		if (sum->process)
			sum_set_user(sum, sum->process->uid, sum->process->user, held);
	return sums;
}

/* Counts a summing of the table, which has kept all the rows that are now in it. */
static void count_summing(struct task_table *table)
{
	table->nr_summings++;
	for (size_t i = 0; i < table->nr_tasks; i++) {
		table->tasks[i].nr_summings++;
		table->tasks[i].last_summing = table->nr_summings;
	}
}

static void append_sums(struct task_table *table, const struct task_table *sums, bool estimate)
{
	size_t *positions = xcalloc(sums->nr_tasks, sizeof(*positions));

	for (size_t i = 0; i < sums->nr_tasks; i++) {
		struct task sum = sums->tasks[i];

		sum.run_estimate |= estimate;
		sum.wait_estimate |= estimate;
		sum.counts_estimate |= estimate;
		positions[i] = task_table_add(table, &sum);
	}
	task_table_copy_placements(table, sums, positions);
	table->lost |= sums->lost;
	if (sums->nr_tasks || sums->lost)
		count_summing(table);
	free(positions);
}

/* The PIDs of the processes that have a row which is not @kept. The caller frees the map. */
static struct map split_processes(const struct task_table *table, const bool *kept)
{
	struct map pids = { 0 };

	for (size_t i = 0; i < table->nr_tasks; i++)
		if (!kept[i])
			map_set(&pids, (uint64_t)table->tasks[i].pid, 0);
	return pids;
}

void window_sum_light_tasks(struct interval *window, size_t nr_kept)
{
	struct task_table *table = &window->tasks, sums;
	struct candidate *candidates = xcalloc(table->nr_tasks, sizeof(*candidates));
	struct map split;
	bool *kept;

	for (size_t i = 0; i < table->nr_tasks; i++)
		candidates[i] = (struct candidate){
			task_is_sum(&table->tasks[i]) ? 0 : task_weight(&table->tasks[i]), i
		};
	kept = choose_heaviest(candidates, table->nr_tasks, nr_kept);
	sums = make_sums(table, kept, nr_kept / 4, &window->held);
	split = split_processes(table, kept);
	task_table_filter(table, kept);
	for (size_t i = 0; i < table->nr_tasks; i++)
		table->tasks[i].siblings_summed |= map_has(&split, (uint64_t)table->tasks[i].pid);
	append_sums(table, &sums, false);
	task_table_free(&sums);
	map_free(&split);
	free(kept);
}

void window_mark_left_out_cgroups(struct interval *window, const struct interval *next)
{
	struct cgroup_table *table = &window->cgroups;

	for (size_t i = 0; next->summed.nr_cgroups && i < table->count; i++)
		if (!cgroup_table_find(&next->cgroups, table->cgroups[i].path))
			table->cgroups[i].estimate = true;
	for (size_t i = 0; window->summed.nr_cgroups && i < next->cgroups.count; i++)
		if (!cgroup_table_find(table, next->cgroups.cgroups[i].path))
			cgroup_table_add(table, &(struct cgroup_interval){
							.path = next->cgroups.cgroups[i].path,
							.estimate = true });
}

/*
 * Whether a reader can make this row again from the sample's own thread or log entry. Other
 * short-lived rows took something from another row or from the sample before.
 */
static bool can_be_kept(const struct task_table *table, const struct task *task)
{
	return task_table_get(table, task) == task &&
	       !(task->short_lived &&
		 (task->process || task->process_lives || task->exited_threads));
}

static void keep_thread(bool *kept, const struct task_table *table, int tid)
{
	const struct task *task = task_table_find(table, 0, tid);

	if (task && can_be_kept(table, task))
		kept[task - table->tasks] = true;
}

/* Gives a flag for each of the interval's rows, set for those that stay out of the sums. */
static bool *choose_rows(const struct interval *interval, const struct findings *found)
{
	const struct task_table *table = &interval->tasks;
	const struct worst_waits *worst = &interval->latency.worst;
	struct candidate *candidates = xcalloc(table->nr_tasks, sizeof(*candidates));
	bool *kept;

	for (size_t i = 0; i < table->nr_tasks; i++)
		candidates[i] = (struct candidate){
			can_be_kept(table, &table->tasks[i]) ? task_weight(&table->tasks[i]) : 0, i
		};
	kept = choose_heaviest(candidates, table->nr_tasks, KEPT_THREADS + interval->nr_cpus);
	for (size_t i = 0; i < found->count; i++)
		for (size_t k = 0; k < found->items[i].nr_tasks; k++)
			keep_thread(kept, table, found->items[i].tasks[k].tid);
	for (size_t i = 0; i < worst->count; i++)
		keep_thread(kept, table, worst->items[i].thread.tid);
	/* Findings know schedtop by its PID, and leave it out. */
	if (interval->machine)
		keep_thread(kept, table, interval->machine->pid);
	return kept;
}

/*
 * Copies a thread that stays. The row of its process's exited threads stays with it, less the time
 * of those that the latency log has named, which are summed.
 */
static void copy_thread(struct sample *bounded, const struct interval *interval, bool *kept,
			const struct thread *thread)
{
	const struct task *exited = task_table_exited_threads(&interval->tasks, thread->pid);
	struct thread *copy = ARRAY_APPEND(bounded->threads, bounded->nr_threads);

	*copy = *thread;
	copy->wait_shown_ns = interval_wait_shown_ns(interval, thread);
	if (!thread->exited_threads_ns || !exited)
		return;
	copy->exited_threads_ns = thread->unread_ns ? 0 : exited->counters[THREAD_RUN_NS];
	kept[exited - interval->tasks.tasks] = copy->exited_threads_ns > 0;
}

static void copy_threads(struct sample *bounded, const struct interval *interval, bool *kept)
{
	const struct task_table *table = &interval->tasks;
	struct map split;

	for (size_t i = 0; i < table->nr_tasks; i++)
		if (kept[i] && !table->tasks[i].short_lived)
			copy_thread(bounded, interval, kept,
				    sample_thread(interval->last, table->tasks[i].tid));
	sample_sort_threads(bounded);
	split = split_processes(table, kept);
	for (size_t i = 0; i < bounded->nr_threads; i++)
		bounded->threads[i].siblings_summed =
			map_has(&split, (uint64_t)bounded->threads[i].pid);
	map_free(&split);
}

/* The log's totals for the machine stay whole, and so do the entries of the rows that are kept. */
static struct latency_log *copy_log(const struct latency_log *log, const struct task_table *table,
				    const bool *kept)
{
	struct latency_log *copy = xcalloc(1, sizeof(*copy));

	*copy = (struct latency_log){ .timed = log->timed,
				      .hook_ns = log->hook_ns,
				      .lost = log->lost };
	machine_latency_merge(&copy->machine, &log->machine);
	for (size_t i = 0; i < log->nr_threads; i++) {
		const struct logged_thread *thread = &log->threads[i];
		const struct task *task = task_table_find(table, thread->id.pid, thread->id.tid);

		if (task && kept[task - table->tasks] &&
		    (task->exited_threads || !logged_thread_predates(thread, task->start_ticks)))
			logged_thread_add(latency_log_thread(copy, thread->id), thread);
	}
	latency_log_seal(copy);
	return copy;
}

static void trim_culprits(struct sample *bounded)
{
	const struct task_table *sums = &bounded->summed->sums;

	for (size_t i = 0; i < sums->nr_tasks; i++)
		if (sums->tasks[i].latency)
			culprits_trim(&sums->tasks[i].latency->delayed_by, KEPT_CULPRITS);
	for (size_t i = 0; i < bounded->latency->nr_threads; i++)
		culprits_trim(&bounded->latency->threads[i].latency.delayed_by, KEPT_CULPRITS);
}

static uint64_t cgroup_weight(const struct cgroup_sample *cgroup)
{
	static const enum cgroup_counter times[] = { CGROUP_USAGE_NS, CGROUP_SOME_NS,
						     CGROUP_THROTTLED_NS };
	uint64_t weight = 1;

	for (size_t i = 0; i < ARRAY_SIZE(times); i++)
		weight += clamped_delta(cgroup->before[times[i]], cgroup->now.values[times[i]]);
	return weight;
}

/* Its ancestors are needed too, since their weights and quotas apply to it. */
static void keep_cgroup(struct map *kept, struct intern_set *held, const char *path)
{
	for (; path && !map_has(kept, (uintptr_t)path); path = cgroup_parent(held, path))
		map_set(kept, (uintptr_t)path, 0);
}

/* Keeps the busiest cgroups, and those of the rows and findings. The rest count in their parents.
 */
static void copy_cgroups(struct sample *bounded, const struct interval *interval,
			 const bool *kept_rows, const struct findings *found)
{
	const struct sample *sample = bounded->base;
	const struct task_table *sums = &bounded->summed->sums;
	struct candidate *candidates = xcalloc(sample->nr_cgroups, sizeof(*candidates));
	struct intern_set *held = &bounded->held;
	struct map kept = { 0 };
	bool *heavy;

	for (size_t i = 0; i < sample->nr_cgroups; i++)
		candidates[i] = (struct candidate){ cgroup_weight(&sample->cgroups[i]), i };
	heavy = choose_heaviest(candidates, sample->nr_cgroups, KEPT_CGROUPS + sample->nr_cpus);
	for (size_t i = 0; i < sample->nr_cgroups; i++)
		keep_cgroup(&kept, held, heavy[i] ? sample->cgroups[i].path : NULL);
	for (size_t i = 0; i < interval->tasks.nr_tasks; i++)
		keep_cgroup(&kept, held, kept_rows[i] ? interval->tasks.tasks[i].cgroup : NULL);
	for (size_t i = 0; i < sums->nr_tasks; i++)
		keep_cgroup(&kept, held, sums->tasks[i].cgroup);
	for (size_t i = 0; i < found->count; i++)
		keep_cgroup(&kept, held, intern_text_in(held, found->items[i].cgroup));
	for (size_t i = 0; i < sample->nr_cgroups; i++)
		if (map_has(&kept, (uintptr_t)sample->cgroups[i].path))
			*ARRAY_APPEND(bounded->cgroups, bounded->nr_cgroups) = sample->cgroups[i];
	bounded->summed->nr_cgroups_left_out = sample->nr_cgroups - bounded->nr_cgroups;
	if (bounded->summed->nr_cgroups_left_out)
		bounded->summed->sums.lost |= LOST_CGROUPS;
	map_free(&kept);
	free(heavy);
}

/* Copies the autogroups and deadline budgets of the threads that stay. */
static void copy_sched(struct sample *bounded)
{
	const struct sched_sample *all = &bounded->base->sched;
	struct sched_sample *sched = &bounded->sched;
	struct map pids = { 0 };

	for (size_t i = 0; i < bounded->nr_threads; i++)
		map_set(&pids, (uint64_t)bounded->threads[i].pid, i);
	for (size_t i = 0; i < all->nr_autogroups; i++)
		if (map_has(&pids, (uint64_t)all->autogroups[i].pid))
			*ARRAY_APPEND(sched->autogroups, sched->nr_autogroups) = all->autogroups[i];
	for (size_t i = 0; i < all->nr_budgets; i++)
		if (sample_thread(bounded, all->budgets[i].tid))
			*ARRAY_APPEND(sched->budgets, sched->nr_budgets) = all->budgets[i];
	map_free(&pids);
}

static void save_cpu_tallies(struct summed *summed, const struct interval *interval)
{
	summed->nr_cpus = interval->gap ? 0 : interval->nr_cpus;
	summed->cpus = xcalloc(summed->nr_cpus, sizeof(*summed->cpus));
	for (size_t i = 0; i < summed->nr_cpus; i++)
		for (size_t k = 0; k < NR_SUMMED_TALLIES; k++)
			summed->cpus[i][k] = interval->cpus[i].tallies[summed_cpu_tallies[k]];
}

static bool is_large(const struct sample *sample)
{
	const size_t nr_logged = sample->latency ? sample->latency->nr_threads : 0;

	return MAX(sample->nr_threads, nr_logged) > KEPT_THREADS + sample->nr_cpus ||
	       sample->nr_cgroups > KEPT_CGROUPS + sample->nr_cpus;
}

struct sample *sample_sum_light_threads(struct sample *sample, const struct interval *interval,
					const struct findings *found)
{
	const struct task_table *table = &interval->tasks;
	struct sample *bounded;
	bool *kept;

	/* After a large sample, threads must carry what a reader would have looked up in that. */
	if (sample->summed || !(is_large(sample) || (interval->first && is_large(interval->first))))
		return sample_hold(sample);
	kept = choose_rows(interval, found);
	bounded = sample_derive(sample);
	bounded->summed = xcalloc(1, sizeof(*bounded->summed));
	copy_threads(bounded, interval, kept);
	bounded->summed->sums =
		make_sums(table, kept, MOST_SUMS + 2 * sample->nr_cpus, &bounded->held);
	if (sample->latency) {
		bounded->latency = copy_log(sample->latency, table, kept);
		trim_culprits(bounded);
	}
	copy_cgroups(bounded, interval, kept, found);
	copy_sched(bounded);
	save_cpu_tallies(bounded->summed, interval);
	free(kept);
	return bounded;
}

static bool follows_directly(const struct interval *interval)
{
	return interval->last->sequence == interval->first->sequence + 1;
}

void interval_add_sums(struct interval *interval, struct task_sums *all_sums)
{
	const struct summed *summed = interval->last->summed;

	if (!summed || interval->no_tasks)
		return;
	/* If a sample was lost in between, the sums cover only the last part of the interval. */
	append_sums(&interval->tasks, &summed->sums, !follows_directly(interval));
	interval->summed = (struct summed_counts){ 1, 0, summed->nr_cgroups_left_out };
	for (size_t i = 0; i < summed->sums.nr_tasks; i++)
		interval->summed.nr_threads += summed->sums.tasks[i].sum_threads;
	for (size_t i = 0; i < summed->sums.nr_placements; i++) {
		const struct placement *placement = &summed->sums.placements[i];
		const struct cpu_interval *cpu = interval_cpu(interval, placement->cpu);

		all_sums->moved_ns += placement->run_ns;
		if (!cpu)
			continue;
		all_sums->cpus[cpu - interval->cpus].polled_ns += placement->run_ns;
		all_sums->cpus[cpu - interval->cpus].pending_ns += placement->run_ns;
		all_sums->cpus[cpu - interval->cpus].recorded_ns += placement->run_ns;
		all_sums->cpus[cpu - interval->cpus].guessed = true;
	}
}

void interval_restore_cpu_tallies(struct interval *interval)
{
	const struct summed *summed = interval->last->summed;

	if (!summed || summed->nr_cpus != interval->nr_cpus || !follows_directly(interval))
		return;
	for (size_t i = 0; i < interval->nr_cpus; i++) {
		for (size_t k = 0; k < NR_SUMMED_TALLIES; k++) {
			struct tally *tally = &interval->cpus[i].tallies[summed_cpu_tallies[k]];

			*tally = summed->cpus[i][k];
			tally->coverage.span_ns = tally_known(tally) ? interval->elapsed_ns : 0;
		}
	}
}
