// SPDX-License-Identifier: MIT
#include "model/findings/findings.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "model/findings/rule_context.h"
#include "model/findings/thresholds.h"

enum {
	MOST_OF_A_KIND = 8
};

const struct finding_kind finding_kinds[NR_FINDING_IDS] = {
	[FINDING_STARVED] = { "starved", "a runnable task gets next to no CPU" },
	[FINDING_THROTTLED] = { "throttled", "a cgroup's quota holds its tasks back" },
	[FINDING_PINNED] = { "pinned", "tasks queue beside idle CPUs that they may not use" },
	[FINDING_ISOLATED] = { "isolated", "tasks queue beside idle CPUs that nothing balances" },
	[FINDING_IMBALANCED] = { "imbalanced", "tasks queue beside idle CPUs that they may use" },
	[FINDING_OVERLOADED] = { "overloaded", "every usable CPU has a queue" },
	[FINDING_STEAL] = { "steal", "the hypervisor withholds CPU time" },
	[FINDING_CROSS_NODE] = { "cross-node-wakeups", "many wakeups cross NUMA nodes" },
	[FINDING_TICK_ALIASING] = { "tick-aliasing", "tick-sampled busy time is wrong" },
};

/* Throttled and starved tasks queue too, so their waits are explained before queues are read. */
static void (*const examiners[])(struct rule_context *) = {
	examine_quotas, examine_starvation, examine_queues,
	examine_steal,	examine_wakeups,    examine_ticks,
};

struct finding *finding_new(struct rule_context *context, enum finding_id id)
{
	struct finding *finding;
	size_t alike = 0;

	for (size_t i = 0; i < context->found.count; i++)
		alike += context->found.items[i].id == id;
	if (alike == MOST_OF_A_KIND)
		return NULL;
	finding = ARRAY_APPEND(context->found.items, context->found.count);
	finding->id = id;
	return finding;
}

static void insert_task(struct finding *finding, const struct task *task, bool bystander)
{
	struct culprit *tasks = finding->tasks;
	size_t at = finding->nr_tasks;

	while (at && tasks[at - 1].bystander && !bystander)
		at--;
	if (at == MAX_FINDING_TASKS)
		return;
	finding->nr_tasks = MIN(finding->nr_tasks + 1, MAX_FINDING_TASKS);
	memmove(&tasks[at + 1], &tasks[at], (finding->nr_tasks - at - 1) * sizeof(*tasks));
	tasks[at] = (struct culprit){ .pid = task->pid, .tid = task->tid, .bystander = bystander };
	TEXT_COPY(tasks[at].comm, task->comm);
}

void finding_add_task(struct finding *finding, const struct task *task)
{
	insert_task(finding, task, false);
}

/* Two ranks only: in order of their waits, equal tasks would take turns at being named. */
void finding_add_waiter(struct finding *finding, const struct rule_context *context,
			const struct task *task)
{
	insert_task(finding, task,
		    task->kernel ||
			    task_share(context, task, THREAD_WAIT_NS) < PRINCIPAL_WAIT_SHARE);
}

struct phrase phrase_cpus(const struct cpumask *cpus)
{
	struct phrase phrase = { "" };

	TEXT_APPEND(phrase.text, "CPU%s %s", plural(cpumask_count(cpus)), cpumask_label(cpus).text);
	return phrase;
}

struct phrase phrase_tasks(const struct finding *finding, size_t count)
{
	struct phrase phrase = { "" };

	TEXT_APPEND(phrase.text, "%s %d", finding->tasks[0].comm, finding->tasks[0].tid);
	if (count > 1)
		TEXT_APPEND(phrase.text, " and %zu more", count - 1);
	return phrase;
}

double task_share(const struct rule_context *context, const struct task *task,
		  enum thread_counter counter)
{
	return (double)task->counters[counter] / (double)context->interval->elapsed_ns;
}

struct findings findings_examine(const struct interval *interval)
{
	struct rule_context context = { .interval = interval };

	if (seconds(interval->elapsed_ns) < LEAST_EXAMINED_S || interval->machine->since_boot)
		return context.found;
	context.explained = xcalloc(interval->tasks.nr_tasks, sizeof(*context.explained));
	for (size_t i = 0; i < ARRAY_SIZE(examiners); i++)
		examiners[i](&context);
	free(context.explained);
	return context.found;
}

bool findings_match(const struct finding *a, const struct finding *b)
{
	if (a->id != b->id || a->cgroup != b->cgroup)
		return false;
	return a->cgroup || cpumask_intersects(&a->cpus, &b->cpus);
}

bool findings_carry(size_t votes, size_t voters)
{
	return 2 * votes > voters;
}

static bool has_match(const struct findings *findings, const struct finding *finding)
{
	for (size_t i = 0; i < findings->count; i++)
		if (findings_match(&findings->items[i], finding))
			return true;
	return false;
}

static int most_pressing_first(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	if (a->id != b->id)
		return ORDER(a->id, b->id);
	return ORDER(cpumask_next(&a->cpus, 0), cpumask_next(&b->cpus, 0));
}

struct findings findings_settle(const struct findings *const suggestions[], size_t count)
{
	struct findings settled = { 0 };

	for (size_t age = 0; age < count; age++) {
		for (size_t i = 0; i < suggestions[age]->count; i++) {
			const struct finding *finding = &suggestions[age]->items[i];
			size_t votes = 0;

			for (size_t voter = 0; voter < count; voter++)
				votes += has_match(suggestions[voter], finding);
			if (findings_carry(votes, count) && !has_match(&settled, finding))
				*ARRAY_APPEND(settled.items, settled.count) = *finding;
		}
	}
	ARRAY_SORT(settled.items, settled.count, most_pressing_first);
	return settled;
}

void findings_free(struct findings *findings)
{
	free(findings->items);
	*findings = (struct findings){ 0 };
}
