/* SPDX-License-Identifier: MIT */
/* What the examiners of one interval share. Only they include this. */
#ifndef SCHEDTOP_MODEL_FINDINGS_RULE_CONTEXT_H
#define SCHEDTOP_MODEL_FINDINGS_RULE_CONTEXT_H

#include "model/findings/findings.h"

struct rule_context {
	const struct interval *interval;
	struct findings found;
	/* In step with the tasks: whose wait has a cause already, and must not get a second. */
	bool *explained;
};

/* NULL once there are more findings than anyone would read. */
struct finding *finding_new(struct rule_context *context, enum finding_id id);
void finding_add_task(struct finding *finding, const struct task *task);
/* Puts kernel threads and those that hardly wait after the tasks that the finding is about. */
void finding_add_waiter(struct finding *finding, const struct rule_context *context,
			const struct task *task);

struct phrase {
	char text[160];
};

/* "CPU 1", "CPUs 0-3" */
struct phrase phrase_cpus(const struct cpumask *cpus);
/* "ffmpeg 4121 and 3 more", for a finding that involves @count tasks in all. */
struct phrase phrase_tasks(const struct finding *finding, size_t count);

/* A task's run or wait time as a fraction of the interval. */
double task_share(const struct rule_context *context, const struct task *task,
		  enum thread_counter counter);

void examine_quotas(struct rule_context *context);
void examine_starvation(struct rule_context *context);
void examine_queues(struct rule_context *context);
void examine_steal(struct rule_context *context);
void examine_wakeups(struct rule_context *context);
void examine_ticks(struct rule_context *context);

#endif
