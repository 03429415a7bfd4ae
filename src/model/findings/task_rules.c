// SPDX-License-Identifier: MIT
/* Findings about tasks that are held back on purpose: by a quota, or by a real-time task. */
#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"
#include "model/findings/rule_context.h"
#include "model/findings/thresholds.h"
#include "model/metrics/task_metrics.h"

static bool quota_bites(const struct inquiry *inquiry, const struct quota *quota)
{
	return value_or(metric_value(&quota_metrics[QUOTA_THROTTLED], quota), 0) >=
		       THROTTLED_PERIODS_PCT &&
	       (double)quota->counters[THROTTLE_NS] >=
		       THROTTLED_TIME_SHARE * (double)inquiry->interval->elapsed_ns;
}

static void describe_quota(struct finding *finding, const struct quota *quota, size_t nr_tasks,
			   double waiting)
{
	const struct figure limit = metric_format(&quota_metrics[QUOTA_LIMIT], quota);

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

static void report_quota(struct inquiry *inquiry, const struct quota *quota)
{
	const struct task_table *table = &inquiry->interval->tasks;
	struct finding *finding = inquiry_open(inquiry, FINDING_THROTTLED);
	size_t nr_tasks = 0;
	double waiting = 0;

	for (size_t i = 0; i < table->nr_tasks; i++) {
		const struct task *task = &table->tasks[i];

		if (!quota_applies(quota, task->cgroup))
			continue;
		inquiry->explained[i] = true;
		if (!finding ||
		    task_share(inquiry, task, THREAD_WAIT_NS) < THROTTLED_TIME_SHARE / 10)
			continue;
		nr_tasks++;
		waiting += task_share(inquiry, task, THREAD_WAIT_NS);
		cpuset_add(&finding->cpus, task->cpu);
		finding_add_waiter(finding, inquiry, task);
	}
	if (finding)
		describe_quota(finding, quota, nr_tasks, waiting);
}

void examine_quotas(struct inquiry *inquiry)
{
	for (size_t i = 0; i < inquiry->interval->nr_quotas; i++)
		if (quota_bites(inquiry, &inquiry->interval->quotas[i]))
			report_quota(inquiry, &inquiry->interval->quotas[i]);
}

/* The real-time tasks of one CPU. */
struct hold {
	const struct task *longest;
	double share;
};

static struct hold *find_holds(const struct inquiry *inquiry)
{
	const struct interval *interval = inquiry->interval;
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

static bool is_starved(const struct inquiry *inquiry, const struct task *task)
{
	return task_share(inquiry, task, THREAD_RUN_NS) < STARVED_RUN_SHARE &&
	       task_share(inquiry, task, THREAD_WAIT_NS) >= STARVED_WAIT_SHARE;
}

static void describe_starvation(struct finding *finding, const struct inquiry *inquiry,
				const struct task *victim, const struct hold *hold)
{
	const struct task *holder = hold->longest;

	TEXT_APPEND(finding->summary, "%s %d is starved on CPU %d by the real-time task %s %d",
		    victim->comm, victim->tid, victim->cpu, holder->comm, holder->tid);
	TEXT_APPEND(
		finding->evidence,
		"It waited %.0f%% of the time and ran %.1f%%. Real-time tasks took %.0f%% of the CPU; %s has policy %s and priority %d.",
		100 * MIN(task_share(inquiry, victim, THREAD_WAIT_NS), 1),
		100 * task_share(inquiry, victim, THREAD_RUN_NS), 100 * MIN(hold->share, 1),
		holder->comm, policy_name(holder->policy), holder->priority);
	TEXT_APPEND(finding->advice,
		    "%s the real-time task sleep, or take its policy away (chrt -o -p 0 %d).",
		    victim->kernel ? "Make" : "Keep the two on different CPUs (taskset -pc), make",
		    holder->tid);
}

/* Kernel threads starve beside the real victim, which is the one to name. */
static const struct task *find_victim(const struct inquiry *inquiry, int cpu)
{
	const struct task_table *table = &inquiry->interval->tasks;
	const struct task *victim = NULL;

	for (size_t i = 0; i < table->nr_tasks; i++) {
		const struct task *task = &table->tasks[i];

		if (task->cpu != cpu || inquiry->explained[i] || !is_starved(inquiry, task))
			continue;
		if (!victim || (victim->kernel && !task->kernel))
			victim = task;
	}
	return victim;
}

static void report_starvation(struct inquiry *inquiry, int cpu, const struct hold *hold)
{
	const struct task_table *table = &inquiry->interval->tasks;
	const struct task *victim = find_victim(inquiry, cpu);
	struct finding *finding;

	if (!victim)
		return;
	for (size_t i = 0; i < table->nr_tasks; i++)
		inquiry->explained[i] |= table->tasks[i].cpu == cpu;
	finding = inquiry_open(inquiry, FINDING_STARVED);
	if (!finding)
		return;
	cpuset_add(&finding->cpus, cpu);
	finding_add_task(finding, victim);
	finding_add_task(finding, hold->longest);
	describe_starvation(finding, inquiry, victim, hold);
}

void examine_starvation(struct inquiry *inquiry)
{
	struct hold *holds = find_holds(inquiry);

	for (size_t i = 0; i < inquiry->interval->nr_cpus; i++)
		if (holds[i].longest && holds[i].share >= REALTIME_HOLD_SHARE)
			report_starvation(inquiry, inquiry->interval->cpus[i].id, &holds[i]);
	free(holds);
}
