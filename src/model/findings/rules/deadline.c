// SPDX-License-Identifier: MIT
/* deadline-overrun: a SCHED_DEADLINE task uses up its runtime, and is stopped until its next
 * period. */
#include "model/findings/rule.h"

static void report_overrun(struct rule_context *context, const struct task *task,
			   const struct deadline_budget *budget)
{
	struct finding *finding = finding_new(context);

	finding_add_victim(finding, task, task_wait(context, task));
	finding->subject = (uint64_t)task->tid;
	finding_name_task(finding, "task", task);
	finding_name(finding, "chrt", "-P %ju -p 0 %d", (uintmax_t)budget->period_ns, task->tid);
	finding_setting(finding, "runtime_s", UNIT_SECONDS, seconds(budget->runtime_ns));
	finding_setting(finding, "period_s", UNIT_SECONDS, seconds(budget->period_ns));
	finding_percent(finding, "budget_pct",
			(double)budget->runtime_ns / (double)budget->period_ns);
	finding_percent(finding, "cpu_pct", task_run(context, task));
	finding_percent(finding, "waiting_pct", MIN(task_wait(context, task), 1));
	finding_summary(
		finding,
		"{task} overruns its deadline budget of {runtime_s} in every {period_s}, and is stopped for {waiting_pct} of the time");
	finding_evidence(
		finding,
		"It ran {cpu_pct} of the time against a budget of {budget_pct}, and was preempted with work left to do, until its next period.");
	finding_advice(
		finding,
		"Give it a runtime that covers its longest job (chrt -d -T NANOSECONDS {chrt}), or do less in each period.");
	task_explain(context, task);
}

/* One that ends each job with sched_yield() also waits, but leaves some of its budget unused. */
void examine_deadline_overrun(struct rule_context *context)
{
	for_each_task(task, context) {
		const struct deadline_budget *budget =
			task->policy == POLICY_DEADLINE
				? sched_budget(&context->interval->last->sched, task->tid)
				: NULL;
		const double forced = (double)task->counters[THREAD_FORCED];

		if (budget && budget->period_ns && task_wait(context, task) >= OVERRUN_WAIT_SHARE &&
		    forced >= 1 &&
		    (double)task->counters[THREAD_RUN_NS] >=
			    OVERRUN_BUDGET_USED * (double)budget->runtime_ns *
				    MIN(forced, (double)context->interval->elapsed_ns /
							(double)budget->period_ns))
			report_overrun(context, task, budget);
	}
}
