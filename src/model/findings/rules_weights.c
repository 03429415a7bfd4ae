// SPDX-License-Identifier: MIT
/* Weights that leave a task next to nothing, and nice values that have no effect. */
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
			     "even the weights (echo {other_weight} >/sys/fs/cgroup{group}/cpu.weight)." },
	[SETTING_SHARES] = { "{group} has cpu.shares {weight} against {other_weight}",
			     "set its cpu.shares to {other_weight}." },
	[SETTING_CGROUP_IDLE] = { "{group} has cpu.idle set",
				  "clear it (echo 0 >/sys/fs/cgroup{group}/cpu.idle)." },
	[SETTING_AUTOGROUP] = { "the autogroup of {owner} has nice {nice}, a weight of {weight} against {other_weight}",
				"renice that session (echo {other_nice} >/proc/{pid}/autogroup)." },
	[SETTING_POLICY] = { "it has the policy SCHED_IDLE",
			     "give it the normal policy (chrt -a -o -p 0 {pid})." },
	[SETTING_NICE] = { "{owner} has nice {nice}, a weight of {weight} against {other_weight}",
			   "renice each thread of {owner} (renice {other_nice} -p {tid})." },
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

static void name_entity(struct finding *finding, const struct task *task,
			const struct entity *entity)
{
	finding_name(finding, "pid", "%d", task->pid);
	finding_name(finding, "tid", "%d", task->tid);
	if (entity->kind != ENTITY_CGROUP)
		return;
	finding_name(finding, "group", "%s", entity->cgroup);
	finding_set_cgroup(finding, entity->cgroup);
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

		if (!other || contender_is_schedtop(other) ||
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
static void describe_outweighed(struct finding *finding, const struct contender *owner,
				const struct entity *odd, const struct entity *other)
{
	name_entity(finding, owner->top, odd);
	finding_name(finding, "owner", "%s", owner->name);
	finding_name(finding, "weight", "%.0f", odd->shares ? entity_shares(odd) : odd->weight);
	finding_name(finding, "other_weight", "%.0f",
		     odd->shares ? entity_shares(other) : other->weight);
	finding_name(finding, "nice", "%d", odd->nice);
	finding_name(finding, "other_nice", "%d", entity_nice(other));
	finding_summary(finding, "{victim} gets {cpu_pct} of a CPU beside {culprit}: ");
	finding_summary(finding, setting_texts[setting_of(odd)].summary);
	finding_evidence(
		finding,
		"It waited {waiting_pct} of the time, {behind_pct} of that behind tasks with a much greater weight, on {cpus}. The two compete at the level of this setting, so none below it matters.");
	finding_advice(finding, "If {victim} is not meant to run only on spare CPU time, ");
	finding_advice(finding, setting_texts[setting_of(odd)].advice);
}

static void report_outweighed(struct rule_context *context, const struct contender *victim,
			      const struct contender *chief, double behind)
{
	struct entity own, other;
	struct finding *finding;

	entities_competing(context->interval, victim->top, chief->top, &own, &other);
	contender_explain(context, victim);
	/* Both the task and its group were put in the background, so that is surely meant. */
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
		describe_outweighed(finding, victim, &own, &other);
	else
		describe_outweighed(finding, chief, &other, &own);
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
		/* Many threads wait long for each other, even when together they get a fair part.
		 */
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
	finding_advice(
		finding,
		own->shares ? "Lower the cpu.shares of the whole cgroup."
		: own->kind == ENTITY_CGROUP
			? "Lower the weight of the whole cgroup (echo {nice} >/sys/fs/cgroup{group}/cpu.weight.nice)."
			: "Renice the whole session (echo {nice} >/proc/{pid}/autogroup).");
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
	name_entity(finding, niced->top, &own);
	finding_name(finding, "priority", task.idle ? "SCHED_IDLE" : "nice %d", task.nice);
	finding_name(finding, "nice", "%d", task.idle ? 19 : task.nice);
	finding_percent(finding, "culprit_cpu_pct", niced->run);
	finding_percent(finding, "cpu_pct", victim->run);
	finding_percent(finding, "waiting_pct", victim->wait);
	finding_setting(finding, "weight", UNIT_COUNT, own.weight);
	finding_setting(finding, "other_weight", UNIT_COUNT, other.weight);
	describe_nice_ignored(finding, &own);
	/* A huge queue would still be there without the niced task. */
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
