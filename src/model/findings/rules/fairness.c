// SPDX-License-Identifier: MIT
/* Weights that leave a task next to nothing, and nice values that have no effect. */
#include "model/findings/rule.h"
#include "model/findings/weights.h"

static const struct outweighed_text {
	const char *setting;
	const char *advice;
} by_cpu_weight = { "{group} has cpu.weight {weight} against {other_weight}",
		    "raise its weight (echo {other_weight} >/sys/fs/cgroup{group}/cpu.weight)." },
  by_cpu_shares = { "{group} has cpu.shares {weight} against {other_weight}",
		    "raise its cpu.shares." },
  by_cpu_idle = { "{group} has cpu.idle set",
		  "clear that (echo 0 >/sys/fs/cgroup{group}/cpu.idle)." },
  by_autogroup = { "its autogroup has nice {nice}, a weight of {weight} against {other_weight}",
		   "lower that (echo {other_nice} >/proc/{pid}/autogroup)." },
  by_sched_idle = { "it has the policy SCHED_IDLE",
		    "give it the normal policy (chrt -a -o -p 0 {pid})." },
  by_nice = { "it has nice {nice}, a weight of {weight} against {other_weight}",
	      "lower the nice value of each of its threads (renice {other_nice} -p {tid})." },
  by_others_nice = {
	  "{culprit} has nice {other_nice}, a weight of {other_weight} against {weight}",
	  "raise the nice value of each thread of {culprit} (renice {nice} -p {other_tid})."
  };

static const struct outweighed_text *text_for(const struct entity *entity,
					      const struct entity *other)
{
	if (entity->kind == ENTITY_CGROUP)
		return entity->idle	? &by_cpu_idle
		       : entity->shares ? &by_cpu_shares
					: &by_cpu_weight;
	if (entity->kind == ENTITY_AUTOGROUP)
		return &by_autogroup;
	if (entity->idle)
		return &by_sched_idle;
	return entity->nice <= 0 && other->kind == ENTITY_TASK ? &by_others_nice : &by_nice;
}

static bool is_niced(const struct task *task)
{
	return task->priority > 0 || task->policy == POLICY_IDLE;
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

/* Gives the part of the victim's wait that was behind much heavier tasks, and the chief of them. */
static double wait_behind_heavier(const struct rule_context *context,
				  const struct contender *victim, const struct contender **chief)
{
	struct culprits culprits = contender_delayed_by(context, victim);
	double behind = 0;

	*chief = NULL;
	for (size_t i = 0; i < culprits.count; i++) {
		const struct contender *other =
			contenders_find(&context->contenders, &culprits.items[i]);
		struct entity own, others;

		if (!other || contender_is_schedtop(other) ||
		    !entities_competing(context->interval, victim->top, other->top, &own,
					&others) ||
		    others.weight < OUTWEIGHED_RATIO * own.weight)
			continue;
		behind += seconds(culprits.items[i].wait_ns) / context->elapsed_s;
		*chief = *chief ? *chief : other;
	}
	culprits_free(&culprits);
	return behind;
}

static void describe_outweighed(struct finding *finding, const struct entity *own,
				const struct entity *other)
{
	finding_name(finding, "weight", "%.0f", own->shares ? entity_shares(own) : own->weight);
	finding_name(finding, "other_weight", "%.0f",
		     own->shares ? entity_shares(other) : other->weight);
	finding_name(finding, "nice", "%d", own->nice);
	finding_name(finding, "other_nice", "%d", other->nice);
	finding_summary(finding, "{victim} gets {cpu_pct} of a CPU beside {culprit}: ");
	finding_summary(finding, text_for(own, other)->setting);
	finding_evidence(
		finding,
		"It waited {waiting_pct} of the time, {behind_pct} of that behind tasks with a much greater weight, on {cpus}. The two compete at the level of this setting, so none below it matters.");
	finding_advice(finding, "If it is not meant to run only on idle CPUs, ");
	finding_advice(finding, text_for(own, other)->advice);
}

static void report_outweighed(struct rule_context *context, const struct contender *victim,
			      const struct contender *chief, double behind)
{
	struct entity own, other;
	struct finding *finding;

	entities_competing(context->interval, victim->top, chief->top, &own, &other);
	contender_explain(context, victim);
	/* Both the task and its group were put in the background, so that is surely meant. */
	if (own.kind != ENTITY_TASK && is_niced(victim->top))
		return;
	finding = finding_new(context);
	finding_add_contenders(finding, context, victim, chief, victim->wait);
	finding->subject = finding_subject(victim->name);
	name_entity(finding, victim->top, &own);
	finding_name(finding, "other_tid", "%d", chief->top->tid);
	finding_percent(finding, "cpu_pct", victim->run);
	finding_percent(finding, "waiting_pct", victim->wait);
	finding_part_of(finding, "behind_pct", behind, victim->wait);
	describe_outweighed(finding, &own, &other);
	context->culprits_queue += chief->wait;
}

void examine_outweighed(struct rule_context *context)
{
	for_each_victim(victim, context, OUTWEIGHED_WAIT_SHARE) {
		const struct contender *chief;
		double behind;

		if (victim->run >= OUTWEIGHED_RUN_PART * contender_demand(victim))
			continue;
		behind = wait_behind_heavier(context, victim, &chief);
		if (chief && behind >= MOSTLY * victim->wait)
			report_outweighed(context, victim, chief, behind);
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
	       is_niced(niced->top) && allowed && cpumask_has(allowed, niced->top->cpu) &&
	       !cpumask_intersects(allowed, &context->roomy) &&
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
		"{victim} waited {waiting_pct} of the time and ran {cpu_pct}. A task's priority counts only within its group. Between these two the groups' weights count, which are {weight} and {other_weight}.");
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
