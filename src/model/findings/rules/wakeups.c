// SPDX-License-Identifier: MIT
/* Findings about how tasks are woken. */
#include <string.h>

#include "model/findings/rule.h"
#include "model/metrics/domain_metrics.h"

static double cross_node_rate(const struct cpu_interval *cpu)
{
	double rate = 0;

	for (size_t level = 0; level < cpu->nr_domains; level++)
		if (!strcmp(cpu->domains[level].name, "NUMA"))
			rate += value_or(domain_value(&cpu->domains[level], DOMAIN_WAKEUPS), 0);
	return rate;
}

static void describe_cross_node(struct finding *finding, double crossing, double all)
{
	finding_mean(finding, "cross_node_per_s", UNIT_RATE, crossing);
	finding_mean(finding, "wakeups_per_s", UNIT_RATE, all);
	finding_ratio(finding, "cross_node_pct", UNIT_PERCENT, 100 * crossing * finding->held_s,
		      all * finding->held_s);
	finding_summary(
		finding,
		"{cross_node_per_s} wakeups a second{cross_node_per_s^} cross NUMA nodes, {cross_node_pct} of all wakeups");
	if (finding->nr_tasks) {
		finding_name_tasks(finding, finding->nr_tasks);
		finding_summary(finding, " ({tasks})");
	}
	finding_evidence(
		finding,
		"ttwu_wake_remote at the NUMA levels rose by {cross_node_per_s} a second, against a ttwu_count of {wakeups_per_s}. The wakers are on {cpus}.");
	finding_advice(
		finding,
		"Keep tasks that wake each other on one node (numactl --cpunodebind, or a cpuset), or hand over work in larger batches.");
}

void examine_cross_node(struct rule_context *context)
{
	double crossing = 0, all = 0;
	struct finding *finding;

	for_each_load(load, context) {
		crossing += cross_node_rate(load->cpu);
		all += load_number(load, CPU_WAKEUPS);
	}
	all = MAX(all, crossing);
	if (crossing < CROSS_NODE_PER_S || 100 * crossing < CROSS_NODE_PCT * all)
		return;
	finding = finding_new(context);
	/* The CPUs that do at least half of an even share of the waking. */
	for_each_load(load, context)
		if (cross_node_rate(load->cpu) >= crossing / (double)context->interval->nr_cpus / 2)
			cpumask_add(&finding->cpus, load->cpu->id);
	/* The tasks that sleep most often are the ones woken most often. */
	for_each_task(task, context)
		if ((double)task->counters[THREAD_VOLUNTARY] >=
		    crossing * context->elapsed_s / MAX_FINDING_TASKS)
			finding_add_task(finding, task);
	describe_cross_node(finding, crossing, all);
}

/* How busy the CPUs were on which the contender may run. */
static double mean_busy(const struct rule_context *context, const struct contender *contender)
{
	double busy = 0, count = 0;

	for_each_load(load, context) {
		if (contender->top->affinity &&
		    !cpumask_has(contender->top->affinity, load->cpu->id))
			continue;
		busy += load->taken;
		count++;
	}
	return count > 0 ? busy / count : 1;
}

static bool is_herd(const struct contender *herd)
{
	return herd->nr_threads >= STORM_THREADS && herd->sleeps >= STORM_WAKEUPS_PER_S &&
	       herd->run <= STORM_RUN_LENGTH_S * herd->sleeps &&
	       herd->wait >= STORM_WAIT_PER_RUN * herd->run;
}

static void report_storm(struct rule_context *context, const struct contender *herd, double busy)
{
	const double wakeups = herd->sleeps * context->elapsed_s;
	struct finding *finding = finding_new(context);

	finding_add_contenders(finding, context, herd, herd, herd->wait);
	finding->subject = finding_subject(herd->name);
	finding_mean(finding, "waiting", UNIT_RATIO, herd->wait);
	finding_mean(finding, "threads", UNIT_COUNT, (double)herd->nr_threads);
	finding_mean(finding, "wakeups_per_s", UNIT_RATE, herd->sleeps);
	finding_percent(finding, "busy_pct", busy);
	finding_ratio(finding, "wait_per_wakeup_s", UNIT_SECONDS, herd->wait * context->elapsed_s,
		      wakeups);
	finding_ratio(finding, "run_per_wakeup_s", UNIT_SECONDS, herd->run * context->elapsed_s,
		      wakeups);
	finding_summary(
		finding,
		"{victim} wakes many of its {threads} threads at once: on average {waiting|thread waits|threads wait}{waiting^} on CPUs that are {busy_pct} busy");
	finding_evidence(
		finding,
		"They wake {wakeups_per_s} times a second, and each time wait {wait_per_wakeup_s} to run for {run_per_wakeup_s}. With CPU time to spare, only waking together makes such a queue.");
	finding_advice(
		finding,
		"Wake one thread for each piece of work (pthread_cond_signal, EPOLLEXCLUSIVE, SO_REUSEPORT), or use fewer threads.");
	contender_explain(context, herd);
}

void examine_wakeup_storm(struct rule_context *context)
{
	for_each_victim(herd, context, STORM_QUEUE) {
		const double busy = is_herd(herd) ? mean_busy(context, herd) : 1;

		if (busy < STORM_BUSY_SHARE)
			report_storm(context, herd, busy);
	}
}
