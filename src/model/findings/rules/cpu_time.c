// SPDX-License-Identifier: MIT
/* Findings about where a CPU's time went: to the hypervisor, or past the tick unseen. */
#include <math.h>

#include "model/findings/rule.h"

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

/* One switch can mislead one tick at most. A larger error has some other cause. */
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
