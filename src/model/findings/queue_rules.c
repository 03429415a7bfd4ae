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

struct queue_state {
	struct rule_context *context;
	struct queue *queues;  /* in step with the CPUs */
	struct cpumask usable; /* those that ordinary tasks are balanced among */
	struct cpumask roomy;
	struct cpumask idle;
	struct cpumask crowded;
};

/* Time that the hypervisor took is no more use to a waiting task than busy time is. */
static double taken_pct(const struct cpu_interval *cpu)
{
	return value_or(cpu_value(cpu, CPU_BUSY), 0) + value_or(cpu_value(cpu, CPU_STEAL), 0);
}

static struct queue *queue_of(const struct queue_state *state, int id)
{
	const struct interval *interval = state->context->interval;
	const struct cpu_interval *cpu = interval_cpu(interval, id);

	return cpu ? &state->queues[cpu - interval->cpus] : NULL;
}

static void measure_queues(struct queue_state *state)
{
	const struct rule_context *context = state->context;
	const struct interval *interval = context->interval;

	for (size_t i = 0; i < interval->nr_cpus; i++)
		state->queues[i].unexplained =
			value_or(cpu_value(&interval->cpus[i], CPU_QUEUE), 0);
	for (size_t i = 0; i < interval->tasks.nr_tasks; i++) {
		const struct task *task = &interval->tasks.tasks[i];
		struct queue *queue = queue_of(state, task->cpu);

		if (queue && context->explained[i])
			queue->unexplained -= task_share(context, task, THREAD_WAIT_NS);
	}
}

static void sort_cpus(struct queue_state *state)
{
	const struct interval *interval = state->context->interval;
	const bool has_domains = interval_has_domains(interval);

	for (size_t i = 0; i < interval->nr_cpus; i++) {
		const struct cpu_interval *cpu = &interval->cpus[i];

		if (!value_known(cpu_value(cpu, CPU_BUSY)))
			continue;
		if (has_domains ? cpu_partition(cpu) != NULL
				: !cpumask_has(&interval->last->topology->isolated, cpu->id))
			cpumask_add(&state->usable, cpu->id);
		if (taken_pct(cpu) < ROOMY_BUSY_PCT)
			cpumask_add(&state->roomy, cpu->id);
		if (taken_pct(cpu) < IDLE_BUSY_PCT)
			cpumask_add(&state->idle, cpu->id);
		if (taken_pct(cpu) >= CROWDED_BUSY_PCT &&
		    state->queues[i].unexplained >= CROWDED_QUEUE)
			cpumask_add(&state->crowded, cpu->id);
	}
}

/* The CPUs to which the balancer could move a task from this one; NULL if there are none. */
static const struct cpumask *reach_of(const struct queue_state *state, int id)
{
	const struct interval *interval = state->context->interval;

	if (!interval->last->no_schedstat)
		return cpu_partition(interval_cpu(interval, id));
	return cpumask_has(&state->usable, id) ? &state->usable : NULL;
}

static bool is_waiter(const struct queue_state *state, size_t at)
{
	const struct task *task = &state->context->interval->tasks.tasks[at];

	return !state->context->explained[at] && task->affinity &&
	       task_share(state->context, task, THREAD_WAIT_NS) >= WAITER_SHARE;
}

/* Nobody chose its CPU, and nobody can move it. */
static bool is_per_cpu_thread(const struct task *task)
{
	return task->kernel && cpumask_count(task->affinity) == 1;
}

/* Why a task waits on a crowded CPU. @spare gets the CPUs that it could be using instead. */
static enum finding_id cause_of(const struct queue_state *state, size_t at, struct cpumask *spare)
{
	const struct task *task = &state->context->interval->tasks.tasks[at];
	const struct cpumask *reach;

	if (!cpumask_has(&state->crowded, task->cpu) || !is_waiter(state, at) ||
	    is_per_cpu_thread(task))
		return NO_CAUSE;
	reach = reach_of(state, task->cpu);
	*spare = state->roomy;
	cpumask_and(spare, task->affinity);
	if (cpumask_empty(spare)) {
		*spare = state->roomy;
		cpumask_and(spare, &state->usable);
		return cpumask_empty(spare) ? NO_CAUSE : FINDING_PINNED;
	}
	if (!reach || !cpumask_intersects(spare, reach))
		return FINDING_ISOLATED;
	cpumask_and(spare, reach);
	cpumask_and(spare, &state->idle);
	return cpumask_empty(spare) ? NO_CAUSE : FINDING_IMBALANCED;
}

/* One task that could move would relieve the CPU, so the freest waiters decide its cause. */
static enum finding_id cause_at(const struct queue *queue)
{
	for (enum finding_id id = FINDING_IMBALANCED; id >= FINDING_PINNED; id--)
		if (queue->by_cause[id] >= CAUSE_QUEUE)
			return id;
	return NO_CAUSE;
}

static void gather_misplaced(const struct queue_state *state, enum finding_id id)
{
	const struct task_table *table = &state->context->interval->tasks;
	struct misplaced misplaced = { .finding.id = id };
	struct cpumask spare;

	for (size_t i = 0; i < table->nr_tasks; i++) {
		const struct task *task = &table->tasks[i];

		if (cause_of(state, i, &spare) != id || cause_at(queue_of(state, task->cpu)) != id)
			continue;
		misplaced.nr_tasks++;
		misplaced.waiting += task_share(state->context, task, THREAD_WAIT_NS);
		cpumask_or(&misplaced.spare, &spare);
		cpumask_or(&misplaced.allowed, task->affinity);
		cpumask_add(&misplaced.finding.cpus, task->cpu);
		finding_add_waiter(&misplaced.finding, state->context, task);
	}
	if (misplaced.nr_tasks)
		misplaced_report(&misplaced, state->context);
}

static void examine_misplaced(struct queue_state *state)
{
	const struct task_table *table = &state->context->interval->tasks;
	struct cpumask spare;

	for (size_t i = 0; i < table->nr_tasks; i++) {
		const enum finding_id cause = cause_of(state, i, &spare);

		if (cause != NO_CAUSE)
			queue_of(state, table->tasks[i].cpu)->by_cause[cause] +=
				task_share(state->context, &table->tasks[i], THREAD_WAIT_NS);
	}
	for (enum finding_id id = FINDING_PINNED; id <= FINDING_IMBALANCED; id++)
		gather_misplaced(state, id);
}

/* Three spinners on two CPUs leave one without a queue, but it is no freer for that. */
static bool queue_everywhere(const struct queue_state *state, struct finding *waiters)
{
	const struct task_table *table = &state->context->interval->tasks;
	struct cpumask unwanted = state->usable;

	for (size_t i = 0; i < table->nr_tasks; i++) {
		if (is_waiter(state, i) && cpumask_has(&state->usable, table->tasks[i].cpu)) {
			cpumask_remove(&unwanted, table->tasks[i].affinity);
			finding_add_waiter(waiters, state->context, &table->tasks[i]);
		}
	}
	cpumask_for_each(id, &unwanted)
		if (queue_of(state, id)->unexplained < OVERLOADED_QUEUE)
			return false;
	return true;
}

static void examine_overload(const struct queue_state *state)
{
	const int nr_usable = cpumask_count(&state->usable);
	struct finding finding = { .id = FINDING_OVERLOADED, .cpus = state->usable };
	double waiting = 0, lacking;

	cpumask_for_each(id, &state->usable) {
		if (taken_pct(interval_cpu(state->context->interval, id)) < OVERLOADED_BUSY_PCT)
			return;
		waiting += queue_of(state, id)->unexplained;
	}
	if (waiting < MAX(OVERLOADED_QUEUE * nr_usable, CROWDED_QUEUE) ||
	    !queue_everywhere(state, &finding))
		return;
	lacking = (double)round_to_u64(waiting);
	TEXT_APPEND(finding.summary, "Every usable CPU has a queue: the load needs %.0f more CPU%s",
		    lacking, plural(lacking));
	TEXT_APPEND(
		finding.evidence,
		"%s had next to no idle time, and on average %.2f tasks were waiting, %.2f for each CPU.",
		phrase_cpus(&finding.cpus).text, waiting, waiting / nr_usable);
	TEXT_COPY(
		finding.advice,
		"Run fewer threads, move work elsewhere or add CPUs. To protect one service meanwhile, raise its cpu.weight or renice the rest.");
	*finding_new(state->context, FINDING_OVERLOADED) = finding;
}

void examine_queues(struct rule_context *context)
{
	struct queue_state state = { .context = context };

	state.queues = xcalloc(context->interval->nr_cpus, sizeof(*state.queues));
	measure_queues(&state);
	sort_cpus(&state);
	examine_misplaced(&state);
	examine_overload(&state);
	free(state.queues);
}
