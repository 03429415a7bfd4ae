// SPDX-License-Identifier: MIT
/* What several rules need to know of an interval, worked out once. */
#include <stdlib.h>

#include "base/memory.h"
#include "model/findings/rule.h"

enum {
	/* Each costs a pass over the contenders, so only those that wait longest are examined. */
	MOST_VICTIMS = 64
};

struct cpu_load *load_of(const struct rule_context *context, int cpu)
{
	const struct cpu_interval *found = interval_cpu(context->interval, cpu);

	return found ? &context->loads[found - context->interval->cpus] : NULL;
}

double load_number(const struct cpu_load *load, enum cpu_metric metric)
{
	return value_or(cpu_value(load->cpu, metric), 0);
}

double load_interrupts_pct(const struct cpu_load *load)
{
	return load_number(load, CPU_IRQ) + load_number(load, CPU_SOFTIRQ);
}

double task_run(const struct rule_context *context, const struct task *task)
{
	return seconds(task->counters[THREAD_RUN_NS]) / context->elapsed_s;
}

double task_wait(const struct rule_context *context, const struct task *task)
{
	return seconds(task->counters[THREAD_WAIT_NS]) / context->elapsed_s;
}

bool task_is_explained(const struct rule_context *context, const struct task *task)
{
	return context->explained[task - context->interval->tasks.tasks];
}

void task_explain(struct rule_context *context, const struct task *task)
{
	struct cpu_load *load = load_of(context, task->cpu);

	if (load && !task_is_explained(context, task))
		load->queue -= task_wait(context, task);
	context->explained[task - context->interval->tasks.tasks] = true;
}

bool task_is_per_cpu_thread(const struct task *task)
{
	return task->kernel && task->affinity && cpumask_count(task->affinity) == 1;
}

const struct contender *contender_of(const struct rule_context *context, const struct task *task)
{
	const struct contenders *contenders = &context->contenders;

	return &contenders->items[contenders->of_task[task - context->interval->tasks.tasks]];
}

struct culprits contender_delayed_by(const struct rule_context *context,
				     const struct contender *contender)
{
	struct culprits culprits = { 0 };

	for_each_thread(task, contender, context)
		if (task->latency)
			culprits_merge(&culprits, &task->latency->delayed_by);
	culprits_sort(&culprits);
	return culprits;
}

void contender_explain(struct rule_context *context, const struct contender *contender)
{
	for_each_thread(task, contender, context)
		task_explain(context, task);
}

/* Kernel threads and schedtop itself get caught in any queue, and are nobody's workload. */
const struct contender *next_victim(const struct rule_context *context,
				    const struct contender *previous, double least)
{
	const struct contenders *all = &context->contenders;

	for (size_t at = previous ? (size_t)(previous - all->items) + 1 : 0;
	     at < MIN(all->count, MOST_VICTIMS) && all->items[at].wait >= least; at++) {
		const struct contender *victim = &all->items[at];

		if (!victim->top->kernel && !task_is_explained(context, victim->top) &&
		    !contender_is_schedtop(victim))
			return victim;
	}
	return NULL;
}

static void add_cpu(struct rule_context *context, struct cpu_load *load, bool has_domains)
{
	const struct cpu_interval *cpu = load->cpu;

	/* Time that the hypervisor took is no more use to a waiting task than busy time is. */
	load->taken = (load_number(load, CPU_BUSY) + load_number(load, CPU_STEAL)) / 100;
	load->queue = load_number(load, CPU_QUEUE);
	if (!value_known(cpu_value(cpu, CPU_BUSY)))
		return;
	if (has_domains ? cpu_partition(cpu) != NULL
			: !cpumask_has(&context->interval->last->topology->isolated, cpu->id))
		cpumask_add(&context->usable, cpu->id);
	if (load->taken < SPARE_BUSY_SHARE)
		cpumask_add(&context->with_spare_time, cpu->id);
	if (load->taken < IDLE_BUSY_SHARE)
		cpumask_add(&context->idle, cpu->id);
}

static const struct task *longer_runner(const struct task *a, const struct task *b)
{
	return a && a->counters[THREAD_RUN_NS] >= b->counters[THREAD_RUN_NS] ? a : b;
}

static void add_placement(struct rule_context *context, const struct placement *placement)
{
	const struct task *task = &context->interval->tasks.tasks[placement->task];
	struct cpu_load *load = load_of(context, placement->cpu);

	if (!load)
		return;
	load->top = longer_runner(load->top, task);
	if (!policy_is_realtime(task->policy))
		return;
	load->realtime += seconds(placement->run_ns) / context->elapsed_s;
	load->top_realtime = longer_runner(load->top_realtime, task);
}

void rule_context_make(struct rule_context *context, const struct interval *interval)
{
	const bool has_domains = interval_has_domains(interval);

	*context = (struct rule_context){
		.interval = interval,
		.elapsed_s = seconds(interval->elapsed_ns),
		.loads = xcalloc(interval->nr_cpus, sizeof(*context->loads)),
		.explained = xcalloc(interval->tasks.nr_tasks, sizeof(*context->explained)),
	};
	contenders_make(&context->contenders, interval);
	for (size_t i = 0; i < interval->nr_cpus; i++) {
		context->loads[i].cpu = &interval->cpus[i];
		add_cpu(context, &context->loads[i], has_domains);
	}
	for (size_t i = 0; i < interval->tasks.nr_placements; i++)
		add_placement(context, &interval->tasks.placements[i]);
	for_each_task(task, context) {
		struct cpu_load *load = load_of(context, task->cpu);

		if (!load)
			continue;
		load->seen_queue += task_wait(context, task);
		load->nr_runnable += task->state == 'R';
	}
}

void rule_context_free(struct rule_context *context)
{
	contenders_free(&context->contenders);
	free(context->loads);
	free(context->explained);
}
