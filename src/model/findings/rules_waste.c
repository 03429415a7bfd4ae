// SPDX-License-Identifier: MIT
/*
 * Rules about programs that use their CPUs badly:
 *
 *   cross-node-wakeups  many wakeups cross NUMA nodes
 *   wakeup-storm        threads queue because they all wake at once
 *   yield-spin          tasks keep CPUs busy with sched_yield()
 *   smt-shared          busy tasks share a core while whole cores are idle
 */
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
		    task_nr_threads(task) * crossing * context->elapsed_s / MAX_FINDING_TASKS)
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

static double yields_per_s(const struct cpu_load *load)
{
	return value_or(tally_rate(&load->cpu->tallies[CPU_YLD_COUNT]), 0);
}

/*
 * The kernel counts yields for each CPU, but not for each task. So a task is suspected if it is
 * mostly runnable on a CPU with many yields and much system time.
 */
static bool spins_on_yield(const struct rule_context *context, const struct task *task)
{
	const struct cpu_load *load = load_of(context, task->cpu);

	return load && !task->kernel && yields_per_s(load) >= YIELDS_PER_S &&
	       load_number(load, CPU_SYSTEM) >= YIELD_SYSTEM_PCT &&
	       thread_run(context, task) >= WAITER_SHARE &&
	       thread_run(context, task) + thread_wait(context, task) >= YIELD_DEMAND;
}

/*
 * The contender to blame for the yields, or NULL. A plain spinner may share the CPU with it. The
 * one that yields is told apart by having more timeslices for its run time.
 */
static const struct contender *chief_yielder(const struct rule_context *context)
{
	const struct contender *chief = NULL;

	for_each_contender(contender, context)
		if (spins_on_yield(context, contender->top) &&
		    (!chief || (contender->top->cpu == chief->top->cpu
					? contender->timeslices / contender->run >
						  chief->timeslices / chief->run
					: contender->run > chief->run)))
			chief = contender;
	return chief;
}

void examine_yield_spin(struct rule_context *context)
{
	const struct contender *chief = chief_yielder(context);
	struct finding *finding;
	double yields = 0, run = 0;

	if (!chief)
		return;
	finding = finding_new(context);
	for_each_thread(task, chief, context) {
		if (!spins_on_yield(context, task))
			continue;
		finding_add_culprit(finding, task, task_run(context, task));
		cpumask_add(&finding->cpus, task->cpu);
		task_explain(context, task);
		run += task_run(context, task);
	}
	cpumask_for_each(id, &finding->cpus)
		yields += yields_per_s(load_of(context, id));
	finding->subject = finding_subject(chief->name);
	finding->cost_s = run * context->elapsed_s;
	finding_percent(finding, "cpu_pct", run);
	finding_mean(finding, "yields_per_s", UNIT_RATE, yields);
	finding_ratio(finding, "run_per_yield_s", UNIT_SECONDS, finding->cost_s,
		      yields * context->elapsed_s);
	finding_summary(
		finding,
		"{culprit} spends {cpu_pct} of a CPU calling sched_yield(), {yields_per_s} times a second");
	finding_evidence(
		finding,
		"yld_count on {cpus} rose once for every {run_per_yield_s} that it ran there, and it did not sleep. A task that yields stays runnable, so those CPUs never idle.");
	finding_advice(
		finding,
		"Make it block while it has no work, on a futex or a condition variable. For an OpenMP program, set OMP_WAIT_POLICY=passive.");
}

static const struct cpumask *core_of(const struct rule_context *context, int cpu)
{
	const struct topology_cpu *described = topology_cpu(context->interval->last->topology, cpu);
	const struct cpumask *core = described ? described->shares[TOPOLOGY_CORE] : NULL;

	return core && cpumask_count(core) > 1 ? core : NULL;
}

/*
 * Whether one busy task has the CPU to itself. A CPU with a queue has a greater problem, which
 * another finding reports.
 */
static bool has_one_busy_task(const struct rule_context *context, const struct cpu_load *load)
{
	return load && load->taken >= SMT_BUSY_SHARE && load->top &&
	       load_number(load, CPU_QUEUE) < CROWDED_QUEUE && load->top->cpu == load->cpu->id &&
	       thread_run(context, load->top) >= SMT_TASK_SHARE &&
	       !task_is_explained(context, load->top);
}

/* @shared gets each busy CPU that has a busy sibling. @free gets one CPU of each idle core. */
static void sort_cores(const struct rule_context *context, struct cpumask *shared,
		       struct cpumask *free)
{
	for_each_load(load, context) {
		const struct cpumask *core = core_of(context, load->cpu->id);
		int nr_busy = 0, nr_idle = 0;

		if (!core)
			continue;
		cpumask_for_each(id, core) {
			nr_busy += has_one_busy_task(context, load_of(context, id));
			nr_idle += cpumask_has(&context->idle, id) &&
				   cpumask_has(&context->usable, id);
		}
		if (nr_busy > 1 && has_one_busy_task(context, load))
			cpumask_add(shared, load->cpu->id);
		if (nr_idle == cpumask_count(core) && load->cpu->id == cpumask_next(core, 0))
			cpumask_add(free, load->cpu->id);
	}
}

void examine_smt_shared(struct rule_context *context)
{
	struct cpumask shared = { 0 }, free = { 0 };
	const struct task *last = NULL;
	struct finding *finding;
	double busy = 0;

	sort_cores(context, &shared, &free);
	if (cpumask_empty(&shared) || cpumask_empty(&free))
		return;
	finding = finding_new(context);
	cpumask_for_each(id, &shared) {
		last = load_of(context, id)->top;
		busy += load_of(context, id)->taken;
		finding_add_victim(finding, last, SMT_LOSS * task_run(context, last));
	}
	finding_name_tasks(finding, (size_t)cpumask_count(&shared));
	finding_percent(finding, "busy_pct", busy / cpumask_count(&shared));
	finding_mean(finding, "idle_cores", UNIT_RATIO, cpumask_count(&free));
	finding_summary(
		finding,
		"{tasks} share cores on {cpus} while {idle_cores|whole core idles|whole cores idle}");
	finding_evidence(
		finding,
		"These CPUs are SMT siblings, and were {busy_pct} busy. Siblings split one core's execution units, so each runs slower though nothing waits; the cost is taken as a quarter of their time.");
	finding_advice(finding, "Give each task a core of its own.");
	if (last)
		finding_command(finding, last, "taskset -pc %d %d", cpumask_next(&free, 0),
				last->tid);
}
