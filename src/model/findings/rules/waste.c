// SPDX-License-Identifier: MIT
/* CPUs that are busy to little effect: with sched_yield(), or on a shared core beside idle ones. */
#include "model/findings/rule.h"

static double yields_per_s(const struct cpu_load *load)
{
	return value_or(tally_rate(&load->cpu->tallies[CPU_YLD_COUNT]), 0);
}

/* The kernel counts yields by CPU alone. A task that spins on them never sleeps. */
static bool spins_on_yield(const struct rule_context *context, const struct task *task)
{
	const struct cpu_load *load = load_of(context, task->cpu);

	return load && !task->kernel && yields_per_s(load) >= YIELDS_PER_S &&
	       load_number(load, CPU_SYSTEM) >= YIELD_SYSTEM_PCT &&
	       task_run(context, task) >= WAITER_SHARE &&
	       task_run(context, task) + task_wait(context, task) >= YIELD_DEMAND;
}

/* Of a spinner and a yielder on one CPU, the yielder is switched out more often for its time. */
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

/* Each task alone on its CPU: a queue is a greater problem, with a finding of its own. */
static bool has_one_busy_task(const struct rule_context *context, const struct cpu_load *load)
{
	return load && load->taken >= SMT_BUSY_SHARE && load->top &&
	       load_number(load, CPU_QUEUE) < CROWDED_QUEUE && load->top->cpu == load->cpu->id &&
	       task_run(context, load->top) >= SMT_TASK_SHARE &&
	       !task_is_explained(context, load->top);
}

/* @shared gets the busy CPUs that have a busy sibling, and @free the first CPU of each idle core.
 */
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
	finding_name(finding, "taskset", "%d %d", cpumask_next(&free, 0), last ? last->tid : 0);
	finding_percent(finding, "busy_pct", busy / cpumask_count(&shared));
	finding_mean(finding, "idle_cores", UNIT_RATIO, cpumask_count(&free));
	finding_summary(
		finding,
		"{tasks} share cores on {cpus} while {idle_cores|whole core idles|whole cores idle}");
	finding_evidence(
		finding,
		"These CPUs are SMT siblings, and were {busy_pct} busy. Siblings split one core's execution units, so each runs slower though nothing waits; the cost is taken as a quarter of their time.");
	finding_advice(
		finding,
		"Give each task a core of its own (taskset -pc {taskset}). lscpu -e shows which CPUs are siblings.");
}
