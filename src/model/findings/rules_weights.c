// SPDX-License-Identifier: MIT
/* Weights that leave a task next to nothing, and nice values that have no effect. */
#include "base/buffer.h"
#include "model/findings/rule.h"
#include "model/findings/weights.h"
#include "model/latency/latency_metrics.h"

enum setting {
	SETTING_WEIGHT,
	SETTING_SHARES,
	SETTING_CGROUP_IDLE,
	SETTING_AUTOGROUP,
	SETTING_POLICY,
	SETTING_NICE
};

static const struct {
	const char *summary;
	const char *advice;
} setting_texts[] = {
	[SETTING_WEIGHT] = { "{group} has cpu.weight {weight} against {other_weight}",
			     "even the weights." },
	[SETTING_SHARES] = { "{group} has cpu.shares {weight} against {other_weight}",
			     "set the cpu.shares of {group} to {other_weight}." },
	[SETTING_CGROUP_IDLE] = { "{group} has cpu.idle set", "clear cpu.idle." },
	[SETTING_AUTOGROUP] = { "the autogroup of {owner} has nice {nice}, a weight of {weight} against {other_weight}",
				"renice that session." },
	[SETTING_POLICY] = { "{owner} has the policy SCHED_IDLE", "give it the normal policy." },
	[SETTING_NICE] = { "{owner} has nice {nice}, a weight of {weight} against {other_weight}",
			   "renice {owner}." },
};

static enum setting setting_of(const struct entity *entity)
{
	if (entity->kind == ENTITY_CGROUP)
		return entity->idle	? SETTING_CGROUP_IDLE
		       : entity->shares ? SETTING_SHARES
					: SETTING_WEIGHT;
	if (entity->kind == ENTITY_AUTOGROUP)
		return SETTING_AUTOGROUP;
	return entity->idle ? SETTING_POLICY : SETTING_NICE;
}

static void name_group(struct finding *finding, const struct entity *entity)
{
	if (entity->kind != ENTITY_CGROUP)
		return;
	finding_name(finding, "group", "%s", entity->cgroup);
	finding_set_cgroup(finding, entity->cgroup);
}

/*
 * Names whatever has the setting. A nice value and a policy belong to a thread, and the process's
 * other threads may differ. So the thread is named, unless the contender has the main thread and
 * all others that were active.
 */
static void name_owner(struct finding *finding, const struct rule_context *context,
		       const struct contender *owner, const struct entity *entity)
{
	bool has_main_thread = false;

	for_each_thread(task, owner, context)
		has_main_thread |= task->tid == task->pid;
	if (entity->kind != ENTITY_TASK || task_is_sum(owner->top) ||
	    (has_main_thread && !owner->partial))
		finding_name(finding, "owner", "%s", owner->name);
	else
		finding_name(finding, "owner", "thread %s %d", owner->top->comm, owner->top->tid);
}

static void command_renice(struct finding *finding, const struct rule_context *context,
			   const struct contender *owner, int nice)
{
	struct buffer tids = { 0 };

	buffer_clear(&tids);
	for_each_thread(task, owner, context)
		if (!task_is_sum(task))
			buffer_printf(&tids, " %d", task->tid);
	finding_command(finding, owner->top, "renice %d -p%s", nice, tids.data);
	buffer_free(&tids);
}

/* The command that gives @odd, through which @owner's tasks compete, the weight of @other. */
static void command_even_weights(struct finding *finding, const struct rule_context *context,
				 const struct contender *owner, const struct entity *odd,
				 const struct entity *other)
{
	const struct task *top = owner->top;

	switch (setting_of(odd)) {
	case SETTING_WEIGHT:
		finding_cgroup_command(finding, odd->cgroup, "cpu.weight",
				       (int)round_to_u64(MAX(other->weight, 1)));
		break;
	case SETTING_CGROUP_IDLE:
		finding_cgroup_command(finding, odd->cgroup, "cpu.idle", 0);
		break;
	case SETTING_AUTOGROUP:
		finding_command(finding, top, "echo %d >/proc/%d/autogroup", entity_nice(other),
				top->pid);
		break;
	case SETTING_POLICY:
		/* With -a, the other threads would lose policies of their own. */
		finding_command(finding, top, "chrt%s -o -p 0 %d", owner->partial ? "" : " -a",
				owner->partial ? top->tid : top->pid);
		break;
	case SETTING_NICE:
		command_renice(finding, context, owner, entity_nice(other));
		break;
	case SETTING_SHARES:
		/* A sample does not say where a version 1 hierarchy is mounted. */
		break;
	}
}

/* The tasks with a much greater weight that a victim waited behind. */
struct heavier {
	const struct contender *chief; /* NULL if there are none */
	double behind;		       /* the victim's wait behind them */
	double run;
};

static struct heavier find_heavier(const struct rule_context *context,
				   const struct contender *victim)
{
	struct culprits culprits = contender_delayed_by(context, victim);
	const double ratio = victim->run < OUTWEIGHED_RUN_PART * contender_demand(victim)
				     ? OUTWEIGHED_RATIO
				     : FAR_OUTWEIGHED_RATIO;
	struct heavier heavier = { 0 };

	for (size_t i = 0; i < culprits.count; i++) {
		const struct contender *other =
			contenders_find(&context->contenders, &culprits.items[i]);
		const double behind = seconds(culprits.items[i].wait_ns) / context->elapsed_s;
		struct entity own, others;

		if (!other || other->is_us ||
		    !entities_competing(context->interval, victim->top, other->top, &own,
					&others) ||
		    others.weight < ratio * own.weight)
			continue;
		heavier.behind += behind;
		/* Polls miss most of the time of short processes, but the blame does not. */
		heavier.run += MAX(other->run, behind / (double)victim->nr_threads);
		heavier.chief = heavier.chief ? heavier.chief : other;
	}
	culprits_free(&culprits);
	return heavier;
}

/* @odd is the entity whose setting is named, and @owner's tasks compete through it. */
static void describe_outweighed(struct finding *finding, const struct rule_context *context,
				const struct contender *owner, const struct entity *odd,
				const struct entity *other)
{
	name_group(finding, odd);
	name_owner(finding, context, owner, odd);
	finding_name(finding, "weight", "%.0f", odd->shares ? entity_shares(odd) : odd->weight);
	finding_name(finding, "other_weight", "%.0f",
		     odd->shares ? entity_shares(other) : other->weight);
	finding_name(finding, "nice", "%d", odd->nice);
	finding_summary(finding, "{victim} gets {cpu_pct} of a CPU beside {culprit}: ");
	finding_summary(finding, setting_texts[setting_of(odd)].summary);
	finding_evidence(
		finding,
		"It waited {waiting_pct} of the time, {behind_pct} of that behind tasks with a much greater weight, on {cpus}. The two compete at the level of this setting, so none below it matters.");
	finding_advice(finding, "If {victim} is not meant to run only on spare CPU time, ");
	finding_advice(finding, setting_texts[setting_of(odd)].advice);
	command_even_weights(finding, context, owner, odd, other);
}

static void report_outweighed(struct rule_context *context, const struct contender *victim,
			      const struct contender *chief, double behind)
{
	struct entity own, other;
	struct finding *finding;

	entities_competing(context->interval, victim->top, chief->top, &own, &other);
	contender_explain(context, victim);
	/* The task is niced and its group has a low weight too, so it is surely meant to wait. */
	if (own.kind != ENTITY_TASK && task_is_niced(victim->top))
		return;
	finding = finding_new(context);
	finding_add_contenders(finding, context, victim, chief, victim->wait);
	finding->subject = finding_subject(victim->name);
	finding_percent(finding, "cpu_pct", victim->run);
	finding_percent(finding, "waiting_pct", victim->wait);
	finding_behind(finding, context, victim, behind);
	/* The weight to name is the one that is further from the default. */
	if (own.idle || entity_nice(&own) >= -entity_nice(&other))
		describe_outweighed(finding, context, victim, &own, &other);
	else
		describe_outweighed(finding, context, chief, &other, &own);
	finding->queue_role = QUEUE_EXPLAINED;
	context->culprits_queue += chief->wait;
}

void examine_outweighed(struct rule_context *context)
{
	for_each_victim(victim, context, OUTWEIGHED_WAIT_SHARE) {
		struct heavier heavier;

		if (victim->run >= FAR_OUTWEIGHED_RUN_PART * contender_demand(victim))
			continue;
		heavier = find_heavier(context, victim);
		/* A long wait is not enough: many threads also wait for each other. */
		if (heavier.chief && heavier.behind >= MAIN_CAUSE_PART * victim->wait &&
		    victim->run < FAR_OUTWEIGHED_RUN_PART * (victim->run + heavier.run))
			report_outweighed(context, victim, heavier.chief, heavier.behind);
	}
}

/*
 * The balancer may keep each of the two on CPUs of its own, so it is enough that the victim could
 * have had the niced task's CPU.
 */
static bool ignores_nice(const struct rule_context *context, const struct contender *niced,
			 const struct contender *victim)
{
	const struct cpumask *allowed = victim->top->affinity;
	struct entity own, other;

	return niced->run >= NICE_IGNORED_RUN_SHARE && niced->run >= victim->run / NICED_RATIO &&
	       entity_of_task(niced->top).weight <
		       entity_of_task(victim->top).weight / NICED_RATIO &&
	       task_is_niced(niced->top) && allowed && cpumask_has(allowed, niced->top->cpu) &&
	       !cpumask_intersects(allowed, &context->with_spare_time) &&
	       entities_competing(context->interval, niced->top, victim->top, &own, &other) &&
	       (own.kind != ENTITY_TASK || other.kind != ENTITY_TASK) &&
	       own.weight >= other.weight / 2;
}

static void describe_nice_ignored(struct finding *finding, const struct entity *own)
{
	finding_summary(
		finding,
		"{culprit} has {priority}, yet takes {culprit_cpu_pct} of a CPU while {victim} waits: it competes from another ");
	finding_summary(finding, own->kind == ENTITY_CGROUP ? "cgroup, {group}" : "autogroup");
	finding_evidence(
		finding,
		"The workload that it delayed most in each interval waited {waiting_pct} of the time and ran {cpu_pct}, summed over its threads. A task's priority counts only within its group. Between these two the groups' weights count, which are {weight} and {other_weight}.");
}

static void advise_nice_group(struct finding *finding, const struct entity *own,
			      const struct task *task, int nice)
{
	if (own->shares) {
		finding_advice(finding, "Lower the cpu.shares of the whole cgroup.");
	} else if (own->kind == ENTITY_CGROUP) {
		finding_advice(finding, "Lower the weight of the whole cgroup.");
		finding_cgroup_command(finding, own->cgroup, "cpu.weight.nice", nice);
	} else {
		finding_advice(finding, "Renice the whole session.");
		finding_command(finding, task, "echo %d >/proc/%d/autogroup", nice, task->pid);
	}
}

static void report_nice_ignored(struct rule_context *context, const struct contender *niced,
				const struct contender *victim)
{
	const struct entity task = entity_of_task(niced->top);
	struct finding *finding = finding_new(context);
	struct entity own, other;

	entities_competing(context->interval, niced->top, victim->top, &own, &other);
	finding_add_contenders(finding, context, victim, niced, MIN(victim->wait, niced->run));
	finding->subject = finding_subject(niced->name);
	name_group(finding, &own);
	finding_name(finding, "priority", task.idle ? "SCHED_IDLE" : "nice %d", task.nice);
	finding_percent(finding, "culprit_cpu_pct", niced->run);
	finding_percent(finding, "cpu_pct", victim->run);
	finding_percent(finding, "waiting_pct", victim->wait);
	finding_setting(finding, "weight", UNIT_COUNT, own.weight);
	finding_setting(finding, "other_weight", UNIT_COUNT, other.weight);
	describe_nice_ignored(finding, &own);
	advise_nice_group(finding, &own, niced->top, task.idle ? 19 : task.nice);
	/* A huge queue would remain without the niced task, so it is left for later rules. */
	if (victim->wait < OVERLOADED_HUGE_QUEUE * cpumask_count(victim->top->affinity))
		contender_explain(context, victim);
	contender_explain(context, niced);
}

void examine_nice_ignored(struct rule_context *context)
{
	for_each_victim(victim, context, NICE_IGNORED_WAIT_SHARE) {
		const struct contender *chief = NULL;

		if (victim->wait < NICE_IGNORED_WAIT_PART * contender_demand(victim))
			continue;
		for_each_contender(niced, context)
			if ((!chief || niced->run > chief->run) &&
			    ignores_nice(context, niced, victim))
				chief = niced;
		if (chief)
			report_nice_ignored(context, chief, victim);
	}
}
