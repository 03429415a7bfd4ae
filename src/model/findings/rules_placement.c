// SPDX-License-Identifier: MIT
/*
 * Rules about queues that no single competitor explains.
 *
 * If other CPUs have room, the question is why the waiting tasks are not moved there: their
 * affinity (pinned), missing sched domains (isolated), the load balancer (imbalanced) or a
 * sched_ext scheduler (ext-imbalanced). If no CPU has room, the machine is overloaded.
 */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "model/findings/rule.h"
#include "model/findings/weights.h"
#include "model/metrics/domain_metrics.h"
#include "model/metrics/task_rows.h"
#include "model/sample/cgroup.h"

enum cause {
	NO_CAUSE,
	CAUSE_AFFINITY,
	CAUSE_ISOLATION,
	CAUSE_BALANCER,
	CAUSE_SCHED_EXT
};

/* The CPUs to which the balancer could move a task from this one; NULL if there are none. */
static const struct cpumask *reach_of(const struct rule_context *context,
				      const struct cpu_interval *cpu)
{
	if (!context->interval->last->no_schedstat)
		return cpu_partition(cpu);
	return cpumask_has(&context->usable, cpu->id) ? &context->usable : NULL;
}

/*
 * The part of its CPU's queue that a task stands for. The kernel's figure for the queue includes
 * tasks that came and went between two polls. Their wait is shared among the tasks that were
 * runnable at the poll, which are taken as a sample of them.
 */
static double queue_part(const struct rule_context *context, const struct cpu_load *load,
			 const struct task *task)
{
	const double unseen = load_number(load, CPU_QUEUE) - load->seen_queue;

	if (task->state != 'R' || unseen < CAUSE_QUEUE || context->interval->last->threads_hidden)
		return task_wait(context, task);
	return task_wait(context, task) +
	       unseen * task_nr_runnable(task) / (double)load->nr_runnable;
}

static bool waits_on_crowded_cpu(const struct rule_context *context, const struct cpu_load *load,
				 const struct task *task)
{
	return load && load->taken >= CROWDED_BUSY_SHARE && load->queue >= CROWDED_QUEUE &&
	       task->affinity && !task_is_explained(context, task) &&
	       queue_part(context, load, task) >= WAITER_SHARE * task_nr_threads(task) &&
	       !task_is_per_cpu_thread(task);
}

/* Why a task waits on a crowded CPU. @spare gets the CPUs that it could be using instead. */
static enum cause cause_of(const struct rule_context *context, const struct task *task,
			   struct cpumask *spare)
{
	const struct cpu_load *load = load_of(context, task->cpu);
	const struct cpumask *reach;

	if (!waits_on_crowded_cpu(context, load, task))
		return NO_CAUSE;
	reach = reach_of(context, load->cpu);
	*spare = context->with_spare_time;
	cpumask_and(spare, task->affinity);
	if (cpumask_empty(spare)) {
		*spare = context->with_spare_time;
		cpumask_and(spare, &context->usable);
		return cpumask_empty(spare) ? NO_CAUSE : CAUSE_AFFINITY;
	}
	/* Sched domains mean nothing to a sched_ext scheduler. */
	if (context->interval->last->sched.ext.all_tasks || task->policy == POLICY_EXT)
		return cpumask_intersects(spare, &context->idle) ? CAUSE_SCHED_EXT : NO_CAUSE;
	if (!reach || !cpumask_intersects(spare, reach))
		return CAUSE_ISOLATION;
	cpumask_and(spare, reach);
	cpumask_and(spare, &context->idle);
	return cpumask_empty(spare) ? NO_CAUSE : CAUSE_BALANCER;
}

/* The CPUs on which the cause accounts for enough of the queue. */
static struct cpumask cpus_with_cause(const struct rule_context *context, enum cause cause)
{
	double *queues = xcalloc(context->interval->nr_cpus, sizeof(*queues));
	struct cpumask cpus = { 0 }, spare;

	for_each_task(task, context) {
		const struct cpu_load *load = load_of(context, task->cpu);

		if (cause_of(context, task, &spare) != cause)
			continue;
		queues[load - context->loads] += queue_part(context, load, task);
		if (queues[load - context->loads] >= CAUSE_QUEUE)
			cpumask_add(&cpus, task->cpu);
	}
	free(queues);
	return cpus;
}

/*
 * Puts the whole queue of each of the finding's CPUs down to this cause, since moving even one task
 * would relieve the CPU. Where a noisy neighbour was found, the queue counts as that culprit's own
 * cost, so that this finding ranks below the one about its victim.
 */
static void take_queues(struct rule_context *context, struct finding *finding)
{
	double waiting = 0;
	bool estimate = false;

	cpumask_for_each(id, &finding->cpus) {
		struct cpu_load *load = load_of(context, id);

		waiting += load->queue;
		estimate |= cpu_value(load->cpu, CPU_QUEUE).estimate;
		finding->culprits_cost_s += load->noisy ? load->queue * context->elapsed_s : 0;
		load->queue = 0;
	}
	finding_mean(finding, "waiting", UNIT_RATIO, waiting)->estimate = estimate;
	finding->cost_s = waiting * context->elapsed_s;
}

/* NULL if no queue has that cause. @spare gets the CPUs with room, and @allowed the affinities. */
static struct finding *find_misplaced(struct rule_context *context, enum cause cause,
				      struct cpumask *spare, struct cpumask *allowed)
{
	struct finding *finding;
	struct cpumask cpus, room;
	size_t nr_tasks = 0;

	/* While a scheduler comes or goes, nobody can say who placed the tasks. */
	if (cpumask_empty(&context->with_spare_time) ||
	    (context->interval->ext.nr_changes && cause != CAUSE_AFFINITY))
		return NULL;
	cpus = cpus_with_cause(context, cause);
	if (cpumask_empty(&cpus))
		return NULL;
	finding = finding_new(context);
	*spare = *allowed = (struct cpumask){ 0 };
	for_each_task(task, context) {
		if (!cpumask_has(&cpus, task->cpu) || cause_of(context, task, &room) != cause)
			continue;
		nr_tasks += task_nr_threads(task);
		cpumask_or(spare, &room);
		cpumask_or(allowed, task->affinity);
		finding_add_victim(finding, task,
				   queue_part(context, load_of(context, task->cpu), task));
	}
	take_queues(context, finding);
	finding_mean(finding, "spare_cpus", UNIT_RATIO, cpumask_count(spare));
	finding_name_tasks(finding, nr_tasks);
	finding_name(finding, "allowed", "%s", phrase_cpus(allowed).text);
	finding_name(finding, "spare", "%s", phrase_cpus(spare).text);
	finding_summary(
		finding,
		"{waiting|task waits|tasks wait}{waiting^} on {cpus} while {spare_cpus|CPU idles|CPUs idle}: ");
	finding_evidence(
		finding,
		"On average {waiting} tasks were waiting. They may run on {allowed}. {spare} had room to spare.");
	return finding;
}

/* The outermost cgroup whose cpuset keeps the cgroup @own off all of @spare, or NULL. */
static const char *confining_cpuset(const struct rule_context *context, const char *own,
				    const struct cpumask *spare)
{
	const struct cgroup_table *table = &context->interval->cgroups;
	const char *found = NULL;

	for (size_t i = 0; own && i < table->count; i++) {
		const struct cgroup_interval *cgroup = &table->cgroups[i];

		if (cgroup->settings.cpus && !cpumask_intersects(cgroup->settings.cpus, spare) &&
		    cgroup_contains(cgroup->path, own) &&
		    (!found || cgroup_contains(cgroup->path, found)))
			found = cgroup->path;
	}
	return found;
}

/* taskset cannot take a task out of its cpuset. */
static void advise_widening(const struct rule_context *context, struct finding *finding,
			    const struct cpumask *spare, struct cpumask allowed)
{
	const struct task *first = task_table_find(&context->interval->tasks, finding->tasks[0].pid,
						   finding->tasks[0].tid);
	const char *cpuset = first ? confining_cpuset(context, first->cgroup, spare) : NULL;
	struct buffer wider = { 0 };

	cpumask_or(&allowed, spare);
	if (cpuset) {
		finding_name(finding, "wider", "%s", cpumask_label(&allowed).text);
		finding_name(finding, "group", "%s", cpuset);
		finding_advice(
			finding,
			"Widen the cpuset.cpus of {group} to {wider}, or run fewer tasks in it.");
		return;
	}
	finding_advice(finding, "Run fewer of them, or widen each one's affinity.");
	if (first)
		finding_command(finding, first, "taskset -apc %s %d",
				cpumask_list(&allowed, &wider), first->pid);
	buffer_free(&wider);
}

void examine_pinned(struct rule_context *context)
{
	struct cpumask spare, allowed;
	struct finding *finding = find_misplaced(context, CAUSE_AFFINITY, &spare, &allowed);

	if (!finding)
		return;
	finding_summary(finding, finding->nr_tasks == 1 ? "{tasks} is pinned there"
							: "{tasks} are pinned there");
	advise_widening(context, finding, &spare, allowed);
}

void examine_isolated(struct rule_context *context)
{
	struct cpumask spare, allowed;
	struct finding *finding = find_misplaced(context, CAUSE_ISOLATION, &spare, &allowed);

	if (!finding)
		return;
	finding_summary(finding, "isolation keeps the balancer from moving {tasks}");
	finding_evidence(finding, " No sched domain spans both sides.");
	finding_advice(
		finding,
		"Pin each task to a CPU of its own, or bring the CPUs back into load balancing (isolcpus=, cpuset.cpus.partition).");
}

void examine_ext_imbalanced(struct rule_context *context)
{
	struct cpumask spare, allowed;
	struct finding *finding = find_misplaced(context, CAUSE_SCHED_EXT, &spare, &allowed);

	if (!finding)
		return;
	finding_name(finding, "scheduler", "%s", context->interval->last->sched.ext.name);
	finding_summary(finding, "the sched_ext scheduler {scheduler} has not moved {tasks}");
	finding_advice(finding,
		       "Look at that scheduler's options and statistics, or unload it to compare.");
}

static void describe_balancer(struct finding *finding, const struct cpu_interval *idle)
{
	static const struct {
		const char *name;
		int metric;
	} rates[] = {
		{ "idle_attempts_per_s", BALANCE_RATE(BALANCE_IDLE, RATE_ATTEMPTS) },
		{ "idle_failures_per_s", BALANCE_RATE(BALANCE_IDLE, RATE_FAILURES) },
		{ "idle_pulled_per_s", BALANCE_RATE(BALANCE_IDLE, RATE_PULLED) },
		{ "newidle_attempts_per_s", BALANCE_RATE(BALANCE_NEWIDLE, RATE_ATTEMPTS) },
		{ "newidle_failures_per_s", BALANCE_RATE(BALANCE_NEWIDLE, RATE_FAILURES) },
		{ "newidle_pulled_per_s", BALANCE_RATE(BALANCE_NEWIDLE, RATE_PULLED) },
	};
	const struct domain_interval *domain = NULL;

	for (size_t level = idle->nr_domains; level--;)
		if (cpumask_intersects(idle->domains[level].span, &finding->cpus))
			domain = &idle->domains[level];
	if (!domain || !domain->coverage.nr_cpus) {
		finding_evidence(finding, " The balancer's own figures need schedstats.");
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(rates); i++)
		finding_mean(finding, rates[i].name, UNIT_RATE,
			     value_or(metric_value(&domain_metrics[rates[i].metric], domain), 0));
	finding_name(finding, "level", "%s", domain_label(domain).text);
	finding_name(finding, "idle_cpu", "%d", idle->id);
	finding_evidence(
		finding,
		" At {level}, the level that joins them, each second CPU {idle_cpu} made {idle_attempts_per_s} idle attempts ({idle_failures_per_s} failed, {idle_pulled_per_s} tasks pulled) and {newidle_attempts_per_s} newidle attempts ({newidle_failures_per_s} failed, {newidle_pulled_per_s} tasks pulled).");
}

void examine_imbalanced(struct rule_context *context)
{
	struct cpumask spare, allowed;
	struct finding *finding = find_misplaced(context, CAUSE_BALANCER, &spare, &allowed);

	if (!finding)
		return;
	/* Only the sched domains show a cpuset partition, which the balancer does not cross. */
	finding_summary(
		finding,
		context->interval->last->no_schedstat
			? "the balancer has not moved {tasks}, or a cpuset partition keeps it from doing so; without /proc/schedstat the two look alike"
			: "the balancer could move {tasks}, but has not");
	describe_balancer(finding, interval_cpu(context->interval, cpumask_next(&spare, 0)));
	finding_advice(
		finding,
		"Look at the domain that joins these CPUs, and at the tasks' failed migrations. Pinning the tasks apart works around it; a recording makes a good bug report.");
}

static bool is_waiter(const struct rule_context *context, const struct task *task)
{
	return !task_is_explained(context, task) && task->affinity &&
	       thread_wait(context, task) >= WAITER_SHARE &&
	       cpumask_has(&context->usable, task->cpu);
}

/*
 * Whether each CPU has a queue, or is allowed to a task that waits much. With three spinners on two
 * CPUs, one CPU has no queue, but the machine is still overloaded.
 */
static bool every_cpu_is_wanted(const struct rule_context *context)
{
	struct cpumask unwanted = context->usable;

	for_each_task(task, context)
		if (is_waiter(context, task) && !task->kernel &&
		    contender_of(context, task)->wait >= PRINCIPAL_WAIT_SHARE &&
		    !contender_of(context, task)->is_us)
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
		if (contender->is_us)
			queue += contender_demand(contender);
	for_each_victim(contender, context, WAITER_SHARE)
		if (task_is_background(context->interval, contender->top))
			queue += contender->wait;
	return queue;
}

/* The @excused part of the queue is left out, unless the whole queue is huge. */
static bool is_long_queue(double waiting, double excused, int nr_usable)
{
	return nr_usable && (waiting >= OVERLOADED_HUGE_QUEUE * nr_usable ||
			     waiting - excused >= MAX(OVERLOADED_QUEUE * nr_usable, CROWDED_QUEUE));
}

/*
 * Whether a quota or a real-time finding explains the task's wait, which more CPUs would then not
 * shorten.
 */
static bool is_held_by_limit(const struct rule_context *context, const struct task *task)
{
	const struct cgroup_interval *quota =
		cgroup_table_quota_over(&context->interval->cgroups, task->cgroup);

	return task_is_explained(context, task) &&
	       (policy_is_realtime(task->policy) || cgroup_throttled_ns(quota));
}

/*
 * The queue that the overloaded finding reports. It includes the waits that other findings have
 * explained, although those do not count towards raising it. Tasks held by a limit are left out.
 */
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

static void name_contenders(const struct rule_context *context, struct finding *finding)
{
	for_each_task(task, context)
		if (is_waiter(context, task))
			finding_add_victim(finding, task, task_wait(context, task));
	/* Added task by task, a thousand short waits would each be too small for the list. */
	finding->victims.count = 0;
	for_each_contender(contender, context) {
		if (contender->wait >= WAITER_SHARE && !is_held_by_limit(context, contender->top))
			named_times_add(&finding->victims, contender->name,
					contender->wait * context->elapsed_s);
		if (contender->run >= WAITER_SHARE)
			named_times_add(&finding->culprits, contender->name,
					contender->run * context->elapsed_s);
	}
	if (finding->culprits.count)
		finding_summary(finding, "; {culprit} uses most");
	if (finding->victims.count && finding->culprits.count)
		finding_evidence(
			finding,
			" Using the CPUs: {culprits}. Waiting, summed over threads: {victims}.");
}

static void report_overloaded(struct rule_context *context, double unexplained, int nr_usable)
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
	name_contenders(context, finding);
	finding->cpus = context->usable;
	finding->cost_s = unexplained * context->elapsed_s;
}

/*
 * Moves the overloaded finding out of the list. It is kept, since the finding that names the
 * culprit may never be confirmed.
 */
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
	report_overloaded(context, unexplained, nr_usable);
	/*
	 * If the queue is long only because of a culprit that another finding names, the overload
	 * is not a second problem.
	 */
	if (!is_long_queue(unexplained, harmless + context->culprits_queue, nr_usable))
		supersede_last(&context->found);
}
