// SPDX-License-Identifier: MIT
/*
 * The two halves of rule.h: the facts about an interval that several rules need, worked out once,
 * and the functions with which a rule fills in a finding.
 */
#include "model/findings/rule.h"

#include <assert.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

enum {
	/* A victim costs a pass over the contenders, so only the longest waiters are examined. */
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

double thread_run(const struct rule_context *context, const struct task *task)
{
	return task_run(context, task) / task_nr_threads(task);
}

double thread_wait(const struct rule_context *context, const struct task *task)
{
	return task_wait(context, task) / task_nr_threads(task);
}

bool task_is_explained(const struct rule_context *context, const struct task *task)
{
	return context->explained[task - context->interval->tasks.tasks];
}

/*
 * Adds @wait to the queue of the task's CPU. If the row stands for several threads, @wait is split
 * among the CPUs in proportion to the time that the row ran on each.
 */
static void add_to_queues(struct rule_context *context, const struct task *task, double wait)
{
	const struct task_table *table = &context->interval->tasks;
	struct cpu_load *load = load_of(context, task->cpu);
	double left = wait;

	for (size_t i = 0; task_is_sum(task) && i < table->nr_placements; i++) {
		const struct placement *place = &table->placements[i];
		struct cpu_load *there = load_of(context, place->cpu);
		double part;

		if (&table->tasks[place->task] != task || !there || !place->run_ns)
			continue;
		part = wait * MIN((double)place->run_ns / (double)task->counters[THREAD_RUN_NS], 1);
		there->queue += part;
		left -= part;
	}
	if (load)
		load->queue += left;
}

void task_explain(struct rule_context *context, const struct task *task)
{
	if (!task_is_explained(context, task))
		add_to_queues(context, task, -task_wait(context, task));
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

/* Kernel threads and schedtop itself get caught in any queue, but are not the user's work. */
const struct contender *next_victim(const struct rule_context *context,
				    const struct contender *previous, double least)
{
	const struct contenders *all = &context->contenders;

	for (size_t at = previous ? (size_t)(previous - all->items) + 1 : 0;
	     at < MIN(all->count, MOST_VICTIMS) && all->items[at].wait >= least; at++) {
		const struct contender *victim = &all->items[at];

		if (!victim->top->kernel && !task_is_explained(context, victim->top) &&
		    !victim->is_us)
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
	return a && a->counters[THREAD_RUN_NS] / task_nr_threads(a) >=
				       b->counters[THREAD_RUN_NS] / task_nr_threads(b)
		       ? a
		       : b;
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
		load->nr_runnable += task_nr_runnable(task);
	}
}

void rule_context_free(struct rule_context *context)
{
	contenders_free(&context->contenders);
	free(context->loads);
	free(context->explained);
}

struct finding *finding_new(struct rule_context *context)
{
	struct finding *finding = ARRAY_APPEND(context->found.items, context->found.count);

	finding->id = context->id;
	finding->held_s = context->elapsed_s;
	return finding;
}

void finding_set_cgroup(struct finding *finding, const char *path)
{
	TEXT_COPY(finding->cgroup, path);
}

uint64_t finding_subject(const char *name)
{
	return map_hash(name, strlen(name)) | 1;
}

static void add_template(struct finding *finding, enum finding_part part, const char *text)
{
	int at = 0;

	while (at < MAX_TEMPLATE_PIECES && finding->templates[part][at])
		at++;
	assert(at < MAX_TEMPLATE_PIECES);
	finding->templates[part][at] = text;
}

void finding_summary(struct finding *finding, const char *text)
{
	add_template(finding, PART_SUMMARY, text);
}

void finding_evidence(struct finding *finding, const char *text)
{
	add_template(finding, PART_EVIDENCE, text);
}

void finding_advice(struct finding *finding, const char *text)
{
	add_template(finding, PART_ADVICE, text);
}

void finding_command(struct finding *finding, const struct task *task, const char *format, ...)
{
	va_list arguments;
	int length;

	if (task && task_is_sum(task))
		return;
	va_start(arguments, format);
	length = vsnprintf(finding->command, sizeof(finding->command), format, arguments);
	va_end(arguments);
	/* A command that was cut short would act on something else. */
	if (length >= (int)sizeof(finding->command))
		finding->command[0] = '\0';
}

void finding_cgroup_command(struct finding *finding, const char *cgroup, const char *file,
			    int value)
{
	struct buffer path = { 0 }, word = { 0 };

	buffer_printf(&path, "/sys/fs/cgroup%s/%s", cgroup, file);
	shell_append_word(&word, path.data);
	finding_command(finding, NULL, "echo %d >%s", value, word.data);
	buffer_free(&path);
	buffer_free(&word);
}

static struct finding_figure *add_figure(struct finding *finding, struct finding_figure figure)
{
	assert(finding->nr_figures < MAX_FINDING_FIGURES);
	figure.peak = value_or(figure_value(&figure), 0);
	finding->figures[finding->nr_figures] = figure;
	return &finding->figures[finding->nr_figures++];
}

struct finding_figure *finding_ratio(struct finding *finding, const char *name, enum unit unit,
				     double sum, double weight)
{
	return add_figure(finding, (struct finding_figure){ name, unit, FIGURE_RATIO, .sum = sum,
							    .weight = weight });
}

struct finding_figure *finding_mean(struct finding *finding, const char *name, enum unit unit,
				    double mean)
{
	return finding_ratio(finding, name, unit, mean * finding->held_s, finding->held_s);
}

void finding_total(struct finding *finding, const char *name, enum unit unit, double total)
{
	add_figure(finding, (struct finding_figure){ name, unit, FIGURE_TOTAL, .sum = total });
}

void finding_setting(struct finding *finding, const char *name, enum unit unit, double setting)
{
	add_figure(finding, (struct finding_figure){ name, unit, FIGURE_SETTING, .sum = setting });
}

void finding_percent(struct finding *finding, const char *name, double share)
{
	finding_mean(finding, name, UNIT_PERCENT, 100 * share);
}

void finding_behind(struct finding *finding, const struct rule_context *context,
		    const struct contender *victim, double behind)
{
	struct culprits culprits = contender_delayed_by(context, victim);
	const double blamed_s = seconds(culprits_total_ns(&culprits));

	finding_ratio(finding, "behind_pct", UNIT_PERCENT,
		      100 * MIN(behind * finding->held_s, blamed_s), blamed_s)
		->estimate = culprits.estimate;
	culprits_free(&culprits);
}

void finding_cpu_metric(struct finding *finding, const struct cpu_load *load,
			enum cpu_metric metric)
{
	const struct value value = cpu_value(load->cpu, metric);
	const double weight = value_known(value) ? finding->held_s : 0;

	finding_ratio(finding, cpu_metrics[metric].name, cpu_metrics[metric].unit,
		      value_or(value, 0) * weight, weight)
		->estimate = value.estimate;
}

void finding_name(struct finding *finding, const char *name, const char *format, ...)
{
	struct finding_name *slot;
	va_list arguments;

	assert(finding->nr_names < MAX_FINDING_NAMES);
	slot = &finding->names[finding->nr_names++];
	slot->name = name;
	va_start(arguments, format);
	vsnprintf(slot->text, sizeof(slot->text), format, arguments);
	va_end(arguments);
}

void finding_name_task(struct finding *finding, const char *name, const struct task *task)
{
	if (task_is_sum(task))
		finding_name(finding, name, "%s", task->comm);
	else
		finding_name(finding, name, "%s %d", task->comm, task->tid);
}

void finding_name_tasks(struct finding *finding, size_t count)
{
	const struct finding_task *first = &finding->tasks[0];
	char name[FINDING_NAME_SIZE];

	TEXT_COPY(name, first->comm);
	if (first->pid)
		TEXT_APPEND(name, " %d", first->tid);
	if (count > 1)
		TEXT_APPEND(name, " and %zu more", count - 1);
	finding_name(finding, "tasks", "%s", name);
}

/*
 * A task goes ahead of a listed one only if it lost much more. In strict order of their waits, a
 * different one of several equal tasks would be named in each interval.
 */
static bool goes_before(const struct finding_task *new, const struct finding_task *listed)
{
	if (new->bystander != listed->bystander)
		return listed->bystander;
	return listed->lost > 0 && new->lost >= PRINCIPAL_RATIO * listed->lost;
}

static void insert_task(struct finding *finding, const struct task *task, bool bystander,
			double lost)
{
	struct finding_task new = { task->pid, task->tid, .bystander = bystander,
				    .lost = (float)(lost / task_nr_threads(task)) };
	struct finding_task *tasks = finding->tasks;
	size_t at = 0;

	while (at < finding->nr_tasks && !goes_before(&new, &tasks[at]))
		at++;
	if (at == MAX_FINDING_TASKS)
		return;
	finding->nr_tasks = MIN(finding->nr_tasks + 1, MAX_FINDING_TASKS);
	memmove(&tasks[at + 1], &tasks[at], (finding->nr_tasks - at - 1) * sizeof(*tasks));
	TEXT_COPY(new.comm, task->comm);
	tasks[at] = new;
}

void finding_add_task(struct finding *finding, const struct task *task)
{
	insert_task(finding, task, false, 0);
}

void finding_add_victim(struct finding *finding, const struct task *task, double lost)
{
	insert_task(finding, task, task->kernel, lost);
	cpumask_add(&finding->cpus, task->cpu);
	named_times_add(&finding->victims, task_process_name(task), lost * finding->held_s);
	finding->cost_s += lost * finding->held_s;
}

void finding_add_culprit(struct finding *finding, const struct task *task, double taken)
{
	finding_add_task(finding, task);
	named_times_add(&finding->culprits, task_process_name(task), taken * finding->held_s);
}

/*
 * The CPUs on which the contender ran, and those on which its threads that never ran are queued. A
 * thread's last CPU alone would mislead, since the thread may have only just moved there.
 */
static struct cpumask cpus_of_contender(const struct rule_context *context,
					const struct contender *contender)
{
	const struct task_table *table = &context->interval->tasks;
	struct cpumask cpus = { 0 };

	for (const struct placement *place = table->placements;
	     place < ARRAY_END(table->placements, table->nr_placements); place++)
		if (place->run_ns && contender_of(context, &table->tasks[place->task]) == contender)
			cpumask_add(&cpus, place->cpu);
	for_each_thread(task, contender, context)
		if (!task->counters[THREAD_RUN_NS])
			cpumask_add(&cpus, task->cpu);
	return cpus;
}

/*
 * If the contender is only some of its process's threads, this gives a prefix such as "thread X of
 * ", so that its figures are not taken for the whole process's.
 */
static void name_threads(struct finding *finding, const char *name,
			 const struct contender *contender)
{
	if (!contender->partial)
		return;
	if (contender->nr_threads == 1)
		finding_name(finding, name, "thread %s of ", contender->top->comm);
	else
		finding_name(finding, name, "a set of %zu threads of ", contender->nr_threads);
}

void finding_add_contenders(struct finding *finding, const struct rule_context *context,
			    const struct contender *victim, const struct contender *culprit,
			    double lost)
{
	name_threads(finding, "victim_threads", victim);
	name_threads(finding, "culprit_threads", culprit);
	finding_add_victim(finding, victim->top, lost);
	if (culprit != victim)
		finding_add_culprit(finding, culprit->top, lost);
	for_each_thread(task, victim, context)
		if (task != victim->top)
			insert_task(finding, task, true, 0);
	finding->cpus = cpus_of_contender(context, victim);
}
