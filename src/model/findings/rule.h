/* SPDX-License-Identifier: MIT */
/*
 * What a rule is written with. A rule is one function in a rules_*.c, with its row in examine.c. It
 * looks at the context's interval, and for each problem calls finding_new() and fills that in.
 */
#ifndef SCHEDTOP_MODEL_FINDINGS_RULE_H
#define SCHEDTOP_MODEL_FINDINGS_RULE_H

#include "model/findings/contenders.h"
#include "model/findings/findings.h"
#include "model/findings/thresholds.h"
#include "model/findings/wording.h"
#include "model/metrics/cpu_metrics.h"

/* One CPU in the interval. Shares are fractions of the interval. */
struct cpu_load {
	const struct cpu_interval *cpu;
	double taken; /* busy or stolen */
	double queue; /* the mean number of tasks waiting, less those that a finding explains */
	double seen_queue;  /* the waits of all the tasks that polls saw here */
	size_t nr_runnable; /* at the end of the interval */
	double realtime;    /* the share that real-time and deadline tasks ran */
	bool noisy;	    /* a noisy neighbour delays a task that is confined here */
	/* The real-time or deadline task that ran longest; or NULL. */
	const struct task *top_realtime;
	const struct task *top; /* the task of any class that ran longest */
};

struct rule_context {
	const struct interval *interval;
	double elapsed_s;
	int id; /* of the rule that is running */
	struct findings found;

	struct cpu_load *loads; /* in step with the interval's CPUs */
	struct cpumask usable;	/* those that ordinary tasks are balanced among */
	struct cpumask with_spare_time;
	struct cpumask idle;
	bool *explained; /* for each task, whether a finding has explained its wait */
	struct contenders contenders;
	double culprits_queue; /* the waiting tasks of the culprits that have been named */
};

void rule_context_make(struct rule_context *context, const struct interval *interval);
/* Frees all but the findings. */
void rule_context_free(struct rule_context *context);

#define for_each_task(each, context)                                                           \
	for (const struct task *each = (context)->interval->tasks.tasks;                       \
	     (each) <                                                                          \
	     ARRAY_END((context)->interval->tasks.tasks, (context)->interval->tasks.nr_tasks); \
	     (each)++)
#define for_each_load(load, context)                   \
	for (struct cpu_load *load = (context)->loads; \
	     (load) < ARRAY_END((context)->loads, (context)->interval->nr_cpus); (load)++)

#define for_each_contender(each, context)                                                  \
	for (const struct contender *each = (context)->contenders.items;                   \
	     (each) < ARRAY_END((context)->contenders.items, (context)->contenders.count); \
	     (each)++)
#define for_each_thread(each, contender, context)                  \
	for (const struct task *each = (contender)->first; (each); \
	     (each) = (context)->contenders.next[(each) - (context)->interval->tasks.tasks])
/* The contenders that wait at least @least of the interval, and that a finding may be about. */
#define for_each_victim(victim, context, least)                                            \
	for (const struct contender *victim = next_victim(context, NULL, least); (victim); \
	     (victim) = next_victim(context, victim, least))

const struct contender *next_victim(const struct rule_context *context,
				    const struct contender *previous, double least);

/* NULL for a CPU that is offline. */
struct cpu_load *load_of(const struct rule_context *context, int cpu);
/* 0 if it was not measured. */
double load_number(const struct cpu_load *load, enum cpu_metric metric);
double load_interrupts_pct(const struct cpu_load *load);

/* As fractions of the interval. */
double task_run(const struct rule_context *context, const struct task *task);
double task_wait(const struct rule_context *context, const struct task *task);
/* The same, averaged over the threads of a row that stands for several. */
double thread_run(const struct rule_context *context, const struct task *task);
double thread_wait(const struct rule_context *context, const struct task *task);
bool task_is_explained(const struct rule_context *context, const struct task *task);
/* Takes the task's wait out of its CPU's queue, so that no later rule gives it a second cause. */
void task_explain(struct rule_context *context, const struct task *task);
/* Whether the task is a kernel thread that is bound to one CPU, which the user cannot move. */
bool task_is_per_cpu_thread(const struct task *task);

const struct contender *contender_of(const struct rule_context *context, const struct task *task);
/* What its threads' waits are blamed on, measured or estimated. The caller frees the list. */
struct culprits contender_delayed_by(const struct rule_context *context,
				     const struct contender *contender);
void contender_explain(struct rule_context *context, const struct contender *contender);

/* Adds a finding of the running rule's kind. The pointer is valid until the next call. */
struct finding *finding_new(struct rule_context *context) __attribute__((returns_nonnull));

void finding_set_cgroup(struct finding *finding, const char *path);
/* A subject for a finding that is about a name. */
uint64_t finding_subject(const char *name);

/* Each appends a template, which must be a string literal: see wording.h. */
void finding_summary(struct finding *finding, const char *text);
void finding_evidence(struct finding *finding, const char *text);
void finding_advice(struct finding *finding, const char *text);

/*
 * Gives the finding its shell command. @task is the task that the command acts on, or NULL. If that
 * row stands for several threads, it has no ID, and no command is given. Nothing is quoted for the
 * shell, so pass only numbers and CPU lists.
 */
void finding_command(struct finding *finding, const struct task *task, const char *format, ...)
	PRINTF_LIKE(3, 4);
/* The command that writes @value to a file of a version 2 cgroup, whatever the cgroup's name. */
void finding_cgroup_command(struct finding *finding, const char *cgroup, const char *file,
			    int value);

/* Each gives the finding a figure, whose name is also its name in JSON. */
struct finding_figure *finding_mean(struct finding *finding, const char *name, enum unit unit,
				    double mean);
struct finding_figure *finding_ratio(struct finding *finding, const char *name, enum unit unit,
				     double sum, double weight);
void finding_total(struct finding *finding, const char *name, enum unit unit, double total);
void finding_setting(struct finding *finding, const char *name, enum unit unit, double setting);
/* The mean of a fraction, in percent. */
void finding_percent(struct finding *finding, const char *name, double share);
/*
 * Adds the figure behind_pct. @behind is the fraction of the interval that the victim waited behind
 * the culprit. The figure gives it as a percentage of the victim's whole "delayed by" list.
 */
void finding_behind(struct finding *finding, const struct rule_context *context,
		    const struct contender *victim, double behind);
/* One of a CPU's own metrics, under the metric's name. */
void finding_cpu_metric(struct finding *finding, const struct cpu_load *load,
			enum cpu_metric metric);

void finding_name(struct finding *finding, const char *name, const char *format, ...)
	PRINTF_LIKE(3, 4);
/* "ffmpeg 4121" */
void finding_name_task(struct finding *finding, const char *name, const struct task *task);
/* {tasks}: "ffmpeg 4121 and 3 more", for a finding that involves @count tasks in all. */
void finding_name_tasks(struct finding *finding, size_t count);

void finding_add_task(struct finding *finding, const struct task *task);
/* Lists the task and its CPU, and counts it among the victims with @lost of the interval. */
void finding_add_victim(struct finding *finding, const struct task *task, double lost);
/* Lists the task, and counts it among the culprits with @taken of the interval. */
void finding_add_culprit(struct finding *finding, const struct task *task, double taken);
/* Adds two whole contenders. The victim lost @lost of the interval to the culprit. */
void finding_add_contenders(struct finding *finding, const struct rule_context *context,
			    const struct contender *victim, const struct contender *culprit,
			    double lost);

void examine_throttled(struct rule_context *context);
void examine_starved(struct rule_context *context);
void examine_deadline_overrun(struct rule_context *context);
void examine_rt_queued(struct rule_context *context);
void examine_rt_throttled(struct rule_context *context);
void examine_interrupts(struct rule_context *context);
void examine_yield_spin(struct rule_context *context);
void examine_outweighed(struct rule_context *context);
void examine_nice_ignored(struct rule_context *context);
void examine_wakeup_storm(struct rule_context *context);
void examine_noisy_neighbour(struct rule_context *context);
void examine_ext_imbalanced(struct rule_context *context);
void examine_smt_shared(struct rule_context *context);
void examine_imbalanced(struct rule_context *context);
void examine_isolated(struct rule_context *context);
void examine_pinned(struct rule_context *context);
void examine_overloaded(struct rule_context *context);
void examine_steal(struct rule_context *context);
void examine_cross_node(struct rule_context *context);
void examine_tick_aliasing(struct rule_context *context);

#endif
