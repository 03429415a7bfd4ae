// SPDX-License-Identifier: MIT
/* Findings about real-time and deadline tasks. */
#include "model/findings/rule.h"

/* Kernel threads starve beside the real victim, which is the one to name. */
static const struct task *find_starved(const struct rule_context *context, int cpu)
{
	const struct task *victim = NULL;

	for_each_task(task, context) {
		if (task->cpu != cpu || task_is_explained(context, task) ||
		    task_run(context, task) >= STARVED_RUN_SHARE ||
		    task_wait(context, task) < STARVED_WAIT_SHARE)
			continue;
		if (!victim || (victim->kernel && !task->kernel))
			victim = task;
	}
	return victim;
}

static void report_starved(struct rule_context *context, const struct cpu_load *load,
			   const struct task *victim)
{
	const struct task *holder = load->top_realtime;
	struct finding *finding = finding_new(context);

	finding_add_task(finding, victim);
	finding_add_culprit(finding, holder, task_run(context, holder));
	cpumask_add(&finding->cpus, victim->cpu);
	for_each_task(task, context) {
		const double lost_s = seconds(task->counters[THREAD_WAIT_NS]);

		if (task->cpu != victim->cpu || task_is_explained(context, task))
			continue;
		task_explain(context, task);
		if (task == holder || task_wait(context, task) < WAITER_SHARE)
			continue;
		workload_times_add(&finding->victims, task->comm, lost_s);
		finding->cost_s += lost_s;
	}
	finding_name_task(finding, "task", victim);
	finding_name_task(finding, "holder", holder);
	finding_name(finding, "policy", "policy %s and priority %d", policy_name(holder->policy),
		     holder->priority);
	finding_name(finding, "tid", "%d", holder->tid);
	finding_percent(finding, "waiting_pct", MIN(task_wait(context, victim), 1));
	finding_percent(finding, "cpu_pct", task_run(context, victim));
	finding_percent(finding, "realtime_pct", MIN(load->realtime, 1));
	finding_summary(finding, "{task} is starved on {cpus} by the real-time task {holder}");
	finding_evidence(
		finding,
		"It waited {waiting_pct} of the time and ran {cpu_pct}. Real-time tasks took {realtime_pct} of the CPU; {holder} has {policy}.");
	finding_advice(finding, victim->kernel
					? "Make"
					: "Keep the two on different CPUs (taskset -pc), make");
	finding_advice(finding,
		       " the real-time task sleep, or take its policy away (chrt -o -p 0 {tid}).");
}

void examine_starved(struct rule_context *context)
{
	for_each_load(load, context) {
		const struct task *victim = load->realtime >= REALTIME_HOLD_SHARE
						    ? find_starved(context, load->cpu->id)
						    : NULL;

		if (victim)
			report_starved(context, load, victim);
	}
}
