// SPDX-License-Identifier: MIT
/* overloaded: the last resort, for queues that have no other cause and no CPU to go to. */
#include "base/memory.h"
#include "model/findings/rule.h"
#include "model/findings/weights.h"
#include "model/metrics/task_rows.h"

static bool is_waiter(const struct rule_context *context, const struct task *task)
{
	return !task_is_explained(context, task) && task->affinity &&
	       task_wait(context, task) >= WAITER_SHARE && cpumask_has(&context->usable, task->cpu);
}

/* Three spinners on two CPUs leave one without a queue, but it is no freer for that. */
static bool every_cpu_is_wanted(const struct rule_context *context)
{
	struct cpumask unwanted = context->usable;

	for_each_task(task, context)
		if (is_waiter(context, task) && !task->kernel &&
		    contender_of(context, task)->wait >= PRINCIPAL_WAIT_SHARE &&
		    !contender_is_schedtop(contender_of(context, task)))
			cpumask_remove(&unwanted, task->affinity);
	cpumask_for_each(id, &unwanted)
		if (load_of(context, id)->queue < OVERLOADED_QUEUE)
			return false;
	return true;
}

/* Background tasks are meant to wait, and what schedtop adds to the queue is not the load's. */
static double harmless_queue(const struct rule_context *context)
{
	double queue = 0;

	for_each_contender(contender, context)
		if (contender_is_schedtop(contender))
			queue += contender_demand(contender);
	for_each_victim(contender, context, WAITER_SHARE)
		if (task_is_background(context->interval, contender->top))
			queue += contender->wait;
	return queue;
}

/* The @excused part of the queue counts only if the whole is huge. */
static bool is_long_queue(double waiting, double excused, int nr_usable)
{
	return nr_usable && (waiting >= OVERLOADED_HUGE_QUEUE * nr_usable ||
			     waiting - excused >= MAX(OVERLOADED_QUEUE * nr_usable, CROWDED_QUEUE));
}

/* More CPUs would not shorten its wait. */
static bool is_held_by_limit(const struct rule_context *context, const struct task *task)
{
	const struct quota *quota = quota_over(context->interval, task->cgroup);

	return task_is_explained(context, task) &&
	       (policy_is_realtime(task->policy) || (quota && quota->counters[THROTTLE_NS]));
}

/* A wait that another finding has explained does not raise this one, but is part of the queue. */
static struct value whole_queue(const struct rule_context *context)
{
	struct value queue = value_of(0);

	cpumask_for_each(id, &context->usable) {
		const struct value own = cpu_value(load_of(context, id)->cpu, CPU_QUEUE);

		queue.number += value_or(own, 0);
		queue.estimate |= own.estimate;
	}
	for_each_task(task, context)
		if (cpumask_has(&context->usable, task->cpu) && is_held_by_limit(context, task))
			queue.number -= task_wait(context, task);
	return queue;
}

static void name_workloads(const struct rule_context *context, struct finding *finding)
{
	for_each_task(task, context)
		if (is_waiter(context, task))
			finding_add_victim(finding, task, task_wait(context, task));
	/* Added task by task, a thousand short waits would each be too small for the list. */
	finding->victims.count = 0;
	for_each_contender(contender, context) {
		if (contender->wait >= WAITER_SHARE && !is_held_by_limit(context, contender->top))
			workload_times_add(&finding->victims, contender->name,
					   contender->wait * context->elapsed_s);
		if (contender->run >= WAITER_SHARE)
			workload_times_add(&finding->culprits, contender->name,
					   contender->run * context->elapsed_s);
	}
	if (finding->culprits.count)
		finding_summary(finding, "; {culprit} uses most");
	if (finding->victims.count && finding->culprits.count)
		finding_evidence(
			finding,
			" Using the CPUs: {culprits}. Waiting, summed over threads: {victims}.");
}

static void report(struct rule_context *context, double unexplained, int nr_usable)
{
	const struct value queue = whole_queue(context);
	struct finding *finding = finding_new(context);

	finding->queue_role = QUEUE_REPORTED;
	finding->conclusive = unexplained >= OVERLOADED_CONCLUSIVE_QUEUE * nr_usable;
	finding_mean(finding, "waiting", UNIT_RATIO, queue.number)->estimate = queue.estimate;
	finding_mean(finding, "waiting_per_cpu", UNIT_RATIO, queue.number / nr_usable)->estimate =
		queue.estimate;
	finding_summary(
		finding,
		"Every usable CPU has a queue: the load needs {waiting|more CPU|more CPUs}{waiting^}");
	finding_evidence(
		finding,
		"{cpus} had next to no idle time, and on average {waiting} tasks were waiting, {waiting_per_cpu} for each CPU.");
	finding_advice(
		finding,
		"Run fewer threads, move work elsewhere or add CPUs. To protect one service meanwhile, raise its cgroup's cpu.weight.");
	name_workloads(context, finding);
	finding->cpus = context->usable;
	finding->cost_s = unexplained * context->elapsed_s;
}

/* The finding is kept aside, since the one that names the culprit may never be confirmed. */
static void supersede_last(struct findings *found)
{
	found->superseded = xcalloc(1, sizeof(*found->superseded));
	*found->superseded = found->items[--found->count];
}

void examine_overloaded(struct rule_context *context)
{
	const int nr_usable = cpumask_count(&context->usable);
	double unexplained = 0, harmless;

	cpumask_for_each(id, &context->usable) {
		const struct cpu_load *load = load_of(context, id);

		if (load->taken < OVERLOADED_BUSY_SHARE)
			return;
		unexplained += load->queue;
	}
	harmless = harmless_queue(context);
	if (!is_long_queue(unexplained, harmless, nr_usable) || !every_cpu_is_wanted(context))
		return;
	report(context, unexplained, nr_usable);
	/* The queue of a culprit that has been named is no second problem. */
	if (!is_long_queue(unexplained, harmless + context->culprits_queue, nr_usable))
		supersede_last(&context->found);
}
