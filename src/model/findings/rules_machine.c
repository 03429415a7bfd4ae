// SPDX-License-Identifier: MIT
/*
 * Rules about CPU time that no task got, or that the tick did not see:
 *
 *   interrupts     hard or soft interrupts take much of a CPU that a task wants
 *   steal          the hypervisor withholds CPU time
 *   tick-aliasing  work keeps step with the tick, so /proc/stat is wrong
 */
#include <math.h>
#include <string.h>

#include "model/findings/rule.h"

/*
 * These interrupts come with every tick, whatever the load. Only a rate well above HZ makes one of
 * them a suspect.
 */
static bool follows_the_tick(const char *name)
{
	return !strcmp(name, "TIMER") || !strcmp(name, "SCHED") || !strcmp(name, "RCU") ||
	       !strncmp(name, "LOC ", 4) || strstr(name, " arch_timer");
}

/*
 * The CPU's most frequent hard or soft interrupt, or NULL if none is known. The kernel does not
 * time each source of interrupts, so their counts are all that there is to go by.
 */
static const struct interrupt_count *commonest(const struct rule_context *context, int cpu,
					       bool soft, double *rate)
{
	const struct interval *interval = context->interval;
	const struct sched_sample *sched = &interval->last->sched;
	const struct interrupt_count *found = NULL;
	double most = 0;

	for (size_t i = 0; i < sched->nr_interrupts; i++) {
		const struct interrupt_count *now = &sched->interrupts[i], *before;
		double per_s, excess;

		if (now->cpu != cpu || now->soft != soft ||
		    !(before = sched_interrupt(&interval->first->sched, now)))
			continue;
		per_s = (uint32_t)(now->count - before->count) / context->elapsed_s;
		excess = per_s - (follows_the_tick(now->name) ? 2 * interval->machine->hz : 0);
		if (excess > most) {
			most = excess;
			*rate = per_s;
			found = now;
		}
	}
	return found;
}

static void name_source(const struct rule_context *context, const struct cpu_load *load,
			struct finding *finding)
{
	const bool soft = load_number(load, CPU_SOFTIRQ) >= load_number(load, CPU_IRQ);
	double rate = 0, hard_rate = 0;
	const struct interrupt_count *source = commonest(context, load->cpu->id, soft, &rate);
	const struct interrupt_count *hard =
		soft ? commonest(context, load->cpu->id, false, &hard_rate) : NULL;

	finding_name(finding, "kind", soft ? "Softirqs" : "Interrupts");
	finding_ratio(finding, "raised_per_s", UNIT_RATE, rate * context->elapsed_s,
		      source ? context->elapsed_s : 0);
	if (source) {
		named_times_add(&finding->culprits, source->name, finding->cost_s);
		finding_summary(finding, "; {culprit} is the most frequent");
		finding_evidence(
			finding,
			" The kernel does not time them one by one. {culprit} came {raised_per_s} times a second.");
	}
	if (hard) {
		finding_name(finding, "hard", "%s", hard->name);
		finding_evidence(finding, " The most frequent hard interrupt there is {hard}.");
	}
}

/* A nearly idle CPU to which the victim could be moved, or -1. */
static int quiet_cpu(const struct rule_context *context)
{
	cpumask_for_each(id, &context->idle)
		if (cpumask_has(&context->usable, id))
			return id;
	return -1;
}

static void report_interrupts(struct rule_context *context, const struct cpu_load *load,
			      const struct task *victim)
{
	struct finding *finding = finding_new(context);
	const int quiet = quiet_cpu(context);

	finding_add_victim(finding, victim, load_interrupts_pct(load) / 100);
	finding_name_task(finding, "task", victim);
	finding_percent(finding, "interrupts_pct", load_interrupts_pct(load) / 100);
	finding_cpu_metric(finding, load, CPU_SOFTIRQ);
	finding_cpu_metric(finding, load, CPU_IRQ);
	finding_summary(finding,
			"{kind} take {interrupts_pct}{interrupts_pct^} of {cpus} from {task}");
	finding_evidence(
		finding,
		"Softirqs took {softirq_pct} of the CPU and hard interrupts {irq_pct}. Most kernels count that in the run time of the task that they interrupt.");
	name_source(context, load, finding);
	finding_advice(
		finding,
		"Steer the interrupts elsewhere with /proc/irq/N/smp_affinity_list, and for network traffic the device's rps_cpus. Or keep the task off this CPU.");
	if (quiet >= 0)
		finding_command(finding, victim, "taskset -pc %d %d", quiet, victim->tid);
	for_each_task(task, context)
		if (task == victim || (task->cpu == victim->cpu && task->kernel))
			task_explain(context, task);
}

static const struct task *hungriest_user_task(const struct rule_context *context, int cpu)
{
	const struct task *found = NULL;
	double most = INTERRUPTED_DEMAND;

	for_each_task(task, context) {
		const double demand = thread_run(context, task) + thread_wait(context, task);

		if (task->cpu == cpu && !task->kernel && demand > most &&
		    !task_is_explained(context, task)) {
			most = demand;
			found = task;
		}
	}
	return found;
}

/*
 * A task that sends packets runs their softirqs itself, on the way out of its system calls. That is
 * its own work, and comes with a like amount of system time. So softirq time counts as a flood only
 * if it is well above the system time.
 */
static bool is_flooded(const struct cpu_load *load)
{
	const double foreign_pct =
		load_number(load, CPU_IRQ) +
		(load_number(load, CPU_SOFTIRQ) >= OWN_SOFTIRQ_RATIO * load_number(load, CPU_SYSTEM)
			 ? load_number(load, CPU_SOFTIRQ)
			 : 0);

	return load->taken >= CROWDED_BUSY_SHARE && foreign_pct >= INTERRUPTS_PCT;
}

void examine_interrupts(struct rule_context *context)
{
	for_each_load(load, context) {
		const struct task *victim =
			is_flooded(load) ? hungriest_user_task(context, load->cpu->id) : NULL;

		if (victim)
			report_interrupts(context, load, victim);
	}
}

/* How badly a CPU has a problem, as a share of its time; 0 if it has not. */
typedef double (*severity_fn)(const struct rule_context *context, const struct cpu_load *load);

/* Opens a finding on the CPUs that have the problem. Gives the worst of them, or NULL. */
static const struct cpu_load *flag_cpus(struct rule_context *context, severity_fn severity,
					struct finding **finding)
{
	const struct cpu_load *worst = NULL;

	for_each_load(load, context) {
		if (severity(context, load) <= 0)
			continue;
		if (!worst)
			*finding = finding_new(context);
		cpumask_add(&(*finding)->cpus, load->cpu->id);
		if (!worst || severity(context, load) > severity(context, worst))
			worst = load;
	}
	if (worst)
		finding_name(*finding, "worst", "%d", worst->cpu->id);
	return worst;
}

static double stolen_share(const struct rule_context *context, const struct cpu_load *load)
{
	(void)context;
	return load_number(load, CPU_STEAL) >= STEAL_PCT ? load_number(load, CPU_STEAL) / 100 : 0;
}

void examine_steal(struct rule_context *context)
{
	struct finding *finding = NULL;
	const struct cpu_load *worst = flag_cpus(context, stolen_share, &finding);

	if (!worst)
		return;
	/* One host is the cause, whichever CPUs it withholds. */
	finding->subject = finding_subject("hypervisor");
	for_each_load(load, context)
		finding->cost_s += stolen_share(context, load) * context->elapsed_s;
	finding_cpu_metric(finding, worst, CPU_STEAL);
	finding_cpu_metric(finding, worst, CPU_BUSY);
	finding_summary(
		finding,
		"The hypervisor withholds up to {steal_pct}{steal_pct^} of the time of {cpus}");
	finding_evidence(
		finding,
		"CPU {worst} ran for {busy_pct} of the time, and for another {steal_pct} was ready while the host ran something else.");
	finding_advice(
		finding,
		"The cause is outside this machine: an overcommitted host, or spent CPU credits. Ask for dedicated CPUs, or move the guest.");
}

/*
 * How far the ticks' busy share is from the true one, if aliasing can explain that; otherwise 0.
 * Each wrong tick takes at least one context switch, so with too few switches the cause is another.
 */
static double aliasing_error(const struct rule_context *context, const struct cpu_load *load)
{
	const double error =
		fabs(load_number(load, CPU_TICK_BUSY) - load_number(load, CPU_BUSY)) / 100;
	const bool possible =
		load_number(load, CPU_SWITCHES) >= error * context->interval->machine->hz;

	return load_number(load, CPU_ALIASED) > 0 && possible ? error : 0;
}

void examine_tick_aliasing(struct rule_context *context)
{
	struct finding *finding = NULL;
	const struct cpu_load *worst = flag_cpus(context, aliasing_error, &finding);

	if (!worst)
		return;
	if (worst->top)
		finding_add_task(finding, worst->top);
	finding_cpu_metric(finding, worst, CPU_TICK_BUSY);
	finding_cpu_metric(finding, worst, CPU_BUSY);
	finding_cpu_metric(finding, worst, CPU_ACCOUNTED_BUSY);
	finding_name(finding, "hz", "%d", context->interval->machine->hz);
	finding_summary(
		finding,
		"top, mpstat and sar are wrong about {cpus}: ticks say {tick_busy_pct} busy, but it is {busy_pct}");
	finding_evidence(
		finding,
		"/proc/stat looks at CPU {worst} only at each tick, {hz} times a second, and the work there keeps step with the tick. Nanosecond accounting gives {accounted_busy_pct}.");
	finding_advice(
		finding,
		"Trust schedtop's busy figure or the tasks' own CPU time. To mend the other tools, give the work a period that is not a multiple of the tick, or boot with nohz_full=.");
}
