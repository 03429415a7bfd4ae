// SPDX-License-Identifier: MIT
/* Findings that the CPUs' own counters show: steal, wakeups across nodes, and misleading ticks. */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "model/findings/rule_context.h"
#include "model/findings/thresholds.h"
#include "model/metrics/cpu_metrics.h"
#include "model/metrics/domain_metrics.h"
#include "model/metrics/task_rows.h"

/* How badly a CPU has a problem; 0 if it has not. */
typedef double (*gauge)(const struct interval *interval, const struct cpu_interval *cpu);

/* Opens a finding on the CPUs that have the problem, and gives the worst of them. */
static struct finding *flag_cpus(struct rule_context *context, enum finding_id id, gauge severity,
				 const struct cpu_interval **worst)
{
	const struct interval *interval = context->interval;
	struct finding *finding = NULL;
	double highest = 0;

	for (size_t i = 0; i < interval->nr_cpus; i++) {
		const double figure = severity(interval, &interval->cpus[i]);

		if (figure <= 0)
			continue;
		if (!finding)
			finding = finding_new(context, id);
		cpumask_add(&finding->cpus, interval->cpus[i].id);
		if (figure > highest) {
			highest = figure;
			*worst = &interval->cpus[i];
		}
	}
	return finding;
}

static double cpu_number(const struct cpu_interval *cpu, enum cpu_metric metric)
{
	return value_or(cpu_value(cpu, metric), 0);
}

static struct short_string cpu_figure(const struct cpu_interval *cpu, enum cpu_metric metric)
{
	return metric_format(&cpu_metrics[metric], cpu);
}

static double stolen_pct(const struct interval *interval, const struct cpu_interval *cpu)
{
	(void)interval;
	return cpu_number(cpu, CPU_STEAL) >= STEAL_PCT ? cpu_number(cpu, CPU_STEAL) : 0;
}

void examine_steal(struct rule_context *context)
{
	const struct cpu_interval *worst = NULL;
	struct finding *finding = flag_cpus(context, FINDING_STEAL, stolen_pct, &worst);

	if (!finding || !worst)
		return;
	TEXT_APPEND(finding->summary, "The hypervisor withholds up to %s of the time of %s",
		    cpu_figure(worst, CPU_STEAL).text, phrase_cpus(&finding->cpus).text);
	TEXT_APPEND(
		finding->evidence,
		"CPU %d ran for %s of the time, and for another %s was ready while the host ran something else.",
		worst->id, cpu_figure(worst, CPU_BUSY).text, cpu_figure(worst, CPU_STEAL).text);
	TEXT_COPY(
		finding->advice,
		"The cause is outside this machine: an overcommitted host, or spent CPU credits. Ask for dedicated CPUs, or move the guest.");
}

static void add_longest_runner(struct finding *finding, const struct interval *interval, int cpu)
{
	const struct placement *longest = NULL;

	for (size_t i = 0; i < interval->tasks.nr_placements; i++) {
		const struct placement *placement = &interval->tasks.placements[i];

		if (placement->cpu == cpu && (!longest || placement->run_ns > longest->run_ns))
			longest = placement;
	}
	if (longest)
		finding_add_task(finding, &interval->tasks.tasks[longest->task]);
}

/* One switch can mislead one tick at most. A larger error has some other cause. */
static double aliasing_error(const struct interval *interval, const struct cpu_interval *cpu)
{
	const double error = fabs(cpu_number(cpu, CPU_TICK_BUSY) - cpu_number(cpu, CPU_BUSY)) / 100;
	const bool possible = cpu_number(cpu, CPU_SWITCHES) >= error * interval->machine->hz;

	return cpu_number(cpu, CPU_ALIASED) > 0 && possible ? error : 0;
}

void examine_ticks(struct rule_context *context)
{
	const struct cpu_interval *worst = NULL;
	struct finding *finding = flag_cpus(context, FINDING_TICK_ALIASING, aliasing_error, &worst);

	if (!finding || !worst)
		return;
	add_longest_runner(finding, context->interval, worst->id);
	TEXT_APPEND(finding->summary,
		    "top, mpstat and sar are wrong about %s: ticks say %s busy, but it is %s",
		    phrase_cpus(&finding->cpus).text, cpu_figure(worst, CPU_TICK_BUSY).text,
		    cpu_figure(worst, CPU_BUSY).text);
	TEXT_APPEND(
		finding->evidence,
		"/proc/stat looks at CPU %d only at each tick, %d times a second, and the work there keeps step with the tick. Nanosecond accounting gives %s.",
		worst->id, context->interval->machine->hz,
		cpu_figure(worst, CPU_ACCOUNTED_BUSY).text);
	TEXT_COPY(
		finding->advice,
		"Trust schedtop's busy figure or the tasks' own CPU time. To mend the other tools, give the work a period that is not a multiple of the tick, or boot with nohz_full=.");
}

/* Those that sleep most often are woken most often. */
static void add_wakees(struct finding *finding, const struct interval *interval, double wakeups)
{
	for (size_t i = 0; i < interval->tasks.nr_tasks; i++) {
		const struct task *task = &interval->tasks.tasks[i];

		if ((double)task->counters[THREAD_VOLUNTARY] >= wakeups / MAX_FINDING_TASKS)
			finding_add_task(finding, task);
	}
}

static double cross_node_rate(const struct cpu_interval *cpu)
{
	double rate = 0;

	for (size_t level = 0; level < cpu->nr_domains; level++)
		if (!strcmp(cpu->domains[level].name, "NUMA"))
			rate += value_or(domain_value(&cpu->domains[level], DOMAIN_WAKEUPS), 0);
	return rate;
}

void examine_wakeups(struct rule_context *context)
{
	const struct interval *interval = context->interval;
	double crossing = 0, all = 0;
	struct finding *finding;

	for (size_t i = 0; i < interval->nr_cpus; i++) {
		crossing += cross_node_rate(&interval->cpus[i]);
		all += cpu_number(&interval->cpus[i], CPU_WAKEUPS);
	}
	all = MAX(all, crossing);
	if (crossing < CROSS_NODE_PER_S || 100 * crossing < CROSS_NODE_PCT * all)
		return;
	finding = finding_new(context, FINDING_CROSS_NODE);
	/* Those that do at least half of an even share of the waking. */
	for (size_t i = 0; i < interval->nr_cpus; i++)
		if (cross_node_rate(&interval->cpus[i]) >= crossing / (double)interval->nr_cpus / 2)
			cpumask_add(&finding->cpus, interval->cpus[i].id);
	add_wakees(finding, interval, crossing * seconds(interval->elapsed_ns));
	TEXT_APPEND(finding->summary, "%s wakeups a second cross NUMA nodes, %.0f%% of all wakeups",
		    format_number(crossing, UNIT_RATE).text, 100 * crossing / all);
	if (finding->nr_tasks)
		TEXT_APPEND(finding->summary, " (%s)",
			    phrase_tasks(finding, finding->nr_tasks).text);
	TEXT_APPEND(
		finding->evidence,
		"ttwu_wake_remote at the NUMA levels rose by %s a second, against a ttwu_count of %s. The wakers are on %s.",
		format_number(crossing, UNIT_RATE).text, format_number(all, UNIT_RATE).text,
		phrase_cpus(&finding->cpus).text);
	TEXT_COPY(
		finding->advice,
		"Keep tasks that wake each other on one node (numactl --cpunodebind, or a cpuset), or hand over work in larger batches.");
}
