// SPDX-License-Identifier: MIT
/*
 * Findings about queues that no quota or real-time task explains. With no CPU to spare, the
 * machine is overloaded. Otherwise each waiting task is asked why it is not on a spare one.
 */
#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"
#include "model/findings/misplaced.h"
#include "model/findings/thresholds.h"
#include "model/metrics/cpu_metrics.h"

#define NO_CAUSE NR_FINDING_IDS

struct queue {
	double unexplained;
	double by_cause[NR_FINDING_IDS + 1];
};

struct survey {
	struct inquiry *inquiry;
	struct queue *queues; /* in step with the CPUs */
	struct cpuset usable; /* those that ordinary tasks are balanced among */
	struct cpuset roomy;
	struct cpuset idle;
	struct cpuset crowded;
};

/* Time that the hypervisor took is no more use to a waiting task than busy time is. */
static double taken_pct(const struct cpu_interval *cpu)
{
	return value_or(cpu_value(cpu, CPU_BUSY), 0) + value_or(cpu_value(cpu, CPU_STEAL), 0);
}

static struct queue *queue_of(const struct survey *survey, int id)
{
	const struct interval *interval = survey->inquiry->interval;
	const struct cpu_interval *cpu = interval_cpu(interval, id);

	return cpu ? &survey->queues[cpu - interval->cpus] : NULL;
}

static void measure_queues(struct survey *survey)
{
	const struct inquiry *inquiry = survey->inquiry;
	const struct interval *interval = inquiry->interval;

	for (size_t i = 0; i < interval->nr_cpus; i++)
		survey->queues[i].unexplained =
			value_or(cpu_value(&interval->cpus[i], CPU_QUEUE), 0);
	for (size_t i = 0; i < interval->tasks.nr_tasks; i++) {
		const struct task *task = &interval->tasks.tasks[i];
		struct queue *queue = queue_of(survey, task->cpu);

		if (queue && inquiry->explained[i])
			queue->unexplained -= task_share(inquiry, task, THREAD_WAIT_NS);
	}
}

static void sort_cpus(struct survey *survey)
{
	const struct interval *interval = survey->inquiry->interval;
	const bool has_domains = interval_has_domains(interval);

	for (size_t i = 0; i < interval->nr_cpus; i++) {
		const struct cpu_interval *cpu = &interval->cpus[i];

		if (!value_known(cpu_value(cpu, CPU_BUSY)))
			continue;
		if (has_domains ? cpu_partition(cpu) != NULL
				: !cpuset_has(&interval->last->topology->isolated, cpu->id))
			cpuset_add(&survey->usable, cpu->id);
		if (taken_pct(cpu) < ROOMY_BUSY_PCT)
			cpuset_add(&survey->roomy, cpu->id);
		if (taken_pct(cpu) < IDLE_BUSY_PCT)
			cpuset_add(&survey->idle, cpu->id);
		if (taken_pct(cpu) >= CROWDED_BUSY_PCT &&
		    survey->queues[i].unexplained >= CROWDED_QUEUE)
			cpuset_add(&survey->crowded, cpu->id);
	}
}

/* The CPUs to which the balancer could move a task from this one; NULL if there are none. */
static const struct cpuset *reach_of(const struct survey *survey, int id)
{
	const struct interval *interval = survey->inquiry->interval;

	if (!interval->last->no_schedstat)
		return cpu_partition(interval_cpu(interval, id));
	return cpuset_has(&survey->usable, id) ? &survey->usable : NULL;
}

static bool is_waiter(const struct survey *survey, size_t at)
{
	const struct task *task = &survey->inquiry->interval->tasks.tasks[at];

	return !survey->inquiry->explained[at] && task->affinity &&
	       task_share(survey->inquiry, task, THREAD_WAIT_NS) >= WAITER_SHARE;
}

/* Nobody chose its CPU, and nobody can move it. */
static bool is_per_cpu_thread(const struct task *task)
{
	return task->kernel && cpuset_count(task->affinity) == 1;
}

/* Why a task waits on a crowded CPU. @spare gets the CPUs that it could be using instead. */
static enum finding_id cause_of(const struct survey *survey, size_t at, struct cpuset *spare)
{
	const struct task *task = &survey->inquiry->interval->tasks.tasks[at];
	const struct cpuset *reach;

	if (!cpuset_has(&survey->crowded, task->cpu) || !is_waiter(survey, at) ||
	    is_per_cpu_thread(task))
		return NO_CAUSE;
	reach = reach_of(survey, task->cpu);
	*spare = survey->roomy;
	cpuset_and(spare, task->affinity);
	if (cpuset_empty(spare)) {
		*spare = survey->roomy;
		cpuset_and(spare, &survey->usable);
		return cpuset_empty(spare) ? NO_CAUSE : FINDING_PINNED;
	}
	if (!reach || !cpuset_intersects(spare, reach))
		return FINDING_ISOLATED;
	cpuset_and(spare, reach);
	cpuset_and(spare, &survey->idle);
	return cpuset_empty(spare) ? NO_CAUSE : FINDING_IMBALANCED;
}

/* One task that could move would relieve the CPU, so the freest waiters decide its cause. */
static enum finding_id cause_at(const struct queue *queue)
{
	for (enum finding_id id = FINDING_IMBALANCED; id >= FINDING_PINNED; id--)
		if (queue->by_cause[id] >= CAUSE_QUEUE)
			return id;
	return NO_CAUSE;
}

static void gather_crowd(const struct survey *survey, enum finding_id id)
{
	const struct task_table *table = &survey->inquiry->interval->tasks;
	struct crowd crowd = { .finding.id = id };
	struct cpuset spare;

	for (size_t i = 0; i < table->nr_tasks; i++) {
		const struct task *task = &table->tasks[i];

		if (cause_of(survey, i, &spare) != id ||
		    cause_at(queue_of(survey, task->cpu)) != id)
			continue;
		crowd.nr_tasks++;
		crowd.waiting += task_share(survey->inquiry, task, THREAD_WAIT_NS);
		cpuset_or(&crowd.spare, &spare);
		cpuset_or(&crowd.allowed, task->affinity);
		cpuset_add(&crowd.finding.cpus, task->cpu);
		finding_add_waiter(&crowd.finding, survey->inquiry, task);
	}
	if (crowd.nr_tasks)
		crowd_report(&crowd, survey->inquiry);
}

static void examine_crowds(struct survey *survey)
{
	const struct task_table *table = &survey->inquiry->interval->tasks;
	struct cpuset spare;

	for (size_t i = 0; i < table->nr_tasks; i++) {
		const enum finding_id cause = cause_of(survey, i, &spare);

		if (cause != NO_CAUSE)
			queue_of(survey, table->tasks[i].cpu)->by_cause[cause] +=
				task_share(survey->inquiry, &table->tasks[i], THREAD_WAIT_NS);
	}
	for (enum finding_id id = FINDING_PINNED; id <= FINDING_IMBALANCED; id++)
		gather_crowd(survey, id);
}

/* Three spinners on two CPUs leave one without a queue, but it is no freer for that. */
static bool queue_everywhere(const struct survey *survey, struct finding *waiters)
{
	const struct task_table *table = &survey->inquiry->interval->tasks;
	struct cpuset unwanted = survey->usable;

	for (size_t i = 0; i < table->nr_tasks; i++) {
		if (is_waiter(survey, i) && cpuset_has(&survey->usable, table->tasks[i].cpu)) {
			cpuset_remove(&unwanted, table->tasks[i].affinity);
			finding_add_waiter(waiters, survey->inquiry, &table->tasks[i]);
		}
	}
	cpuset_for_each(id, &unwanted)
		if (queue_of(survey, id)->unexplained < OVERLOADED_QUEUE)
			return false;
	return true;
}

static void examine_overload(const struct survey *survey)
{
	const int nr_usable = cpuset_count(&survey->usable);
	struct finding finding = { .id = FINDING_OVERLOADED, .cpus = survey->usable };
	double waiting = 0, lacking;

	cpuset_for_each(id, &survey->usable) {
		if (taken_pct(interval_cpu(survey->inquiry->interval, id)) < OVERLOADED_BUSY_PCT)
			return;
		waiting += queue_of(survey, id)->unexplained;
	}
	if (waiting < MAX(OVERLOADED_QUEUE * nr_usable, CROWDED_QUEUE) ||
	    !queue_everywhere(survey, &finding))
		return;
	lacking = (double)whole(waiting);
	TEXT_APPEND(finding.summary, "Every usable CPU has a queue: the load needs %.0f more CPU%s",
		    lacking, plural(lacking));
	TEXT_APPEND(
		finding.evidence,
		"%s had next to no idle time, and on average %.2f tasks were waiting, %.2f for each CPU.",
		phrase_cpus(&finding.cpus).text, waiting, waiting / nr_usable);
	TEXT_COPY(
		finding.advice,
		"Run fewer threads, move work elsewhere or add CPUs. To protect one service meanwhile, raise its cpu.weight or renice the rest.");
	*inquiry_open(survey->inquiry, FINDING_OVERLOADED) = finding;
}

void examine_queues(struct inquiry *inquiry)
{
	struct survey survey = { .inquiry = inquiry };

	survey.queues = xcalloc(inquiry->interval->nr_cpus, sizeof(*survey.queues));
	measure_queues(&survey);
	sort_cpus(&survey);
	examine_crowds(&survey);
	examine_overload(&survey);
	free(survey.queues);
}
