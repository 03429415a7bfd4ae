// SPDX-License-Identifier: MIT
/* Findings about tasks that are held back on purpose: by a quota, or by a real-time task. */
#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"
#include "model/findings/rule_context.h"
#include "model/findings/thresholds.h"
#include "model/metrics/task_metrics.h"

static bool quota_bites(const struct rule_context *context, const struct quota *quota)
{
	return value_or(metric_value(&quota_metrics[QUOTA_THROTTLED], quota), 0) >=
		       THROTTLED_PERIODS_PCT &&
	       (double)quota->counters[THROTTLE_NS] >=
		       THROTTLED_TIME_SHARE * (double)context->interval->elapsed_ns;
}

static void describe_quota(struct finding *finding, const struct quota *quota, size_t nr_tasks,
			   double waiting)
{
	const struct short_string limit = metric_format(&quota_metrics[QUOTA_LIMIT], quota);

	finding->cgroup = quota->path;
	TEXT_APPEND(finding->summary, "cgroup %s is throttled by its quota of %s CPUs", quota->path,
		    limit.text);
	if (nr_tasks)
		TEXT_APPEND(finding->summary, " (%s)", phrase_tasks(finding, nr_tasks).text);
	TEXT_APPEND(
		finding->evidence,
		"It may run for %s in every %s, and used that up in %s of periods. It was held back for %s, summed over CPUs; on average %.2f of its tasks were waiting.",
		format_number((double)quota->quota_us / 1e6, UNIT_SECONDS).text,
		format_number((double)quota->period_us / 1e6, UNIT_SECONDS).text,
		metric_format(&quota_metrics[QUOTA_THROTTLED], quota).text,
		metric_format(&quota_metrics[QUOTA_THROTTLED_TIME], quota).text, waiting);
	TEXT_COPY(
		finding->advice,
		"Raise the group's cpu.max (cpu.cfs_quota_us in cgroup v1, CPUQuota= in systemd, the CPU limit in Kubernetes), or run fewer threads in it.");
}

static void report_quota(struct rule_context *context, const struct quota *quota)
{
	const struct task_table *table = &context->interval->tasks;
	struct finding *finding = finding_new(context, FINDING_THROTTLED);
	size_t nr_tasks = 0;
	double waiting = 0;

	for (size_t i = 0; i < table->nr_tasks; i++) {
		const struct task *task = &table->tasks[i];

		if (!quota_applies(quota, task->cgroup))
			continue;
		context->explained[i] = true;
		if (!finding ||
		    task_share(context, task, THREAD_WAIT_NS) < THROTTLED_TIME_SHARE / 10)
			continue;
		nr_tasks++;
		waiting += task_share(context, task, THREAD_WAIT_NS);
		cpumask_add(&finding->cpus, task->cpu);
		finding_add_waiter(finding, context, task);
	}
	if (finding)
		describe_quota(finding, quota, nr_tasks, waiting);
}

void examine_quotas(struct rule_context *context)
{
	for (size_t i = 0; i < context->interval->nr_quotas; i++)
		if (quota_bites(context, &context->interval->quotas[i]))
			report_quota(context, &context->interval->quotas[i]);
}

/* The real-time tasks of one CPU. */
struct hold {
	const struct task *longest;
	double share;
};

static struct hold *find_holds(const struct rule_context *context)
{
	const struct interval *interval = context->interval;
	struct hold *holds = xcalloc(interval->nr_cpus, sizeof(*holds));

	for (size_t i = 0; i < interval->tasks.nr_placements; i++) {
		const struct placement *placement = &interval->tasks.placements[i];
		const struct task *task = &interval->tasks.tasks[placement->task];
		const struct cpu_interval *cpu = interval_cpu(interval, placement->cpu);
		struct hold *hold;

		if (!cpu || !policy_is_realtime(task->policy))
			continue;
		hold = &holds[cpu - interval->cpus];
		hold->share += (double)placement->run_ns / (double)interval->elapsed_ns;
		if (!hold->longest ||
		    task->counters[THREAD_RUN_NS] > hold->longest->counters[THREAD_RUN_NS])
			hold->longest = task;
	}
	return holds;
}

static bool is_starved(const struct rule_context *context, const struct task *task)
{
	return task_share(context, task, THREAD_RUN_NS) < STARVED_RUN_SHARE &&
	       task_share(context, task, THREAD_WAIT_NS) >= STARVED_WAIT_SHARE;
}

static void describe_starvation(struct finding *finding, const struct rule_context *context,
				const struct task *victim, const struct hold *hold)
{
	const struct task *holder = hold->longest;

	TEXT_APPEND(finding->summary, "%s %d is starved on CPU %d by the real-time task %s %d",
		    victim->comm, victim->tid, victim->cpu, holder->comm, holder->tid);
	TEXT_APPEND(
		finding->evidence,
		"It waited %.0f%% of the time and ran %.1f%%. Real-time tasks took %.0f%% of the CPU; %s has policy %s and priority %d.",
		100 * MIN(task_share(context, victim, THREAD_WAIT_NS), 1),
		100 * task_share(context, victim, THREAD_RUN_NS), 100 * MIN(hold->share, 1),
		holder->comm, policy_name(holder->policy), holder->priority);
	TEXT_APPEND(finding->advice,
		    "%s the real-time task sleep, or take its policy away (chrt -o -p 0 %d).",
		    victim->kernel ? "Make" : "Keep the two on different CPUs (taskset -pc), make",
		    holder->tid);
}

/* Kernel threads starve beside the real victim, which is the one to name. */
static const struct task *find_victim(const struct rule_context *context, int cpu)
{
	const struct task_table *table = &context->interval->tasks;
	const struct task *victim = NULL;

	for (size_t i = 0; i < table->nr_tasks; i++) {
		const struct task *task = &table->tasks[i];

		if (task->cpu != cpu || context->explained[i] || !is_starved(context, task))
			continue;
		if (!victim || (victim->kernel && !task->kernel))
			victim = task;
	}
	return victim;
}

static void report_starvation(struct rule_context *context, int cpu, const struct hold *hold)
{
	const struct task_table *table = &context->interval->tasks;
	const struct task *victim = find_victim(context, cpu);
	struct finding *finding;

	if (!victim)
		return;
	for (size_t i = 0; i < table->nr_tasks; i++)
		context->explained[i] |= table->tasks[i].cpu == cpu;
	finding = finding_new(context, FINDING_STARVED);
	if (!finding)
		return;
	cpumask_add(&finding->cpus, cpu);
	finding_add_task(finding, victim);
	finding_add_task(finding, hold->longest);
	describe_starvation(finding, context, victim, hold);
}

void examine_starvation(struct rule_context *context)
{
	struct hold *holds = find_holds(context);

	for (size_t i = 0; i < context->interval->nr_cpus; i++)
		if (holds[i].longest && holds[i].share >= REALTIME_HOLD_SHARE)
			report_starvation(context, context->interval->cpus[i].id, &holds[i]);
	free(holds);
}
