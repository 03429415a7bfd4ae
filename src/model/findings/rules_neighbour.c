// SPDX-License-Identifier: MIT
/*
 * noisy-neighbour: a modest contender waits mostly behind a much hungrier one.
 *
 * The neighbour is the cgroup that competes with the victim's, with all that lies below it, so a
 * job spread over many small cgroups counts as one. In the victim's own cgroup or above it, the
 * neighbour is a contender.
 */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "model/findings/rule.h"
#include "model/findings/weights.h"
#include "model/metrics/task_rows.h"
#include "model/sample/cgroup.h"

struct victim {
	const struct contender *contender;
	double wait;   /* less what it waited behind schedtop */
	bool estimate; /* the blame is from polls */
};

struct neighbour {
	char name[FINDING_NAME_SIZE];
	bool is_cgroup;
	double behind; /* the victim's wait behind it, as a share of the interval */
	const struct contender *chief;
	double behind_chief;
	/* Summed over its contenders that delayed the victim. */
	double run;
	double wait;
	size_t nr_runnable;
};

/*
 * The length of the cgroup path @other, up to the end of its first component that @own does not
 * share. It is 0 if either is unknown, or if @other is @own or an ancestor of it.
 */
static size_t branch_length(const char *own, const char *other)
{
	size_t shared = 0;

	if (!own || !other || cgroup_contains(other, own))
		return 0;
	for (size_t i = 0; other[i]; i++) {
		if (other[i] == '/' && (own[i] == '/' || !own[i]))
			shared = i;
		if (own[i] != other[i])
			break;
	}
	return shared + 1 + strcspn(other + shared + 1, "/");
}

static struct neighbour name_neighbour(const struct contender *victim,
				       const struct contender *other)
{
	const size_t length = branch_length(victim->top->cgroup, other->top->cgroup);
	struct neighbour neighbour = { .is_cgroup = length > 0 };

	if (length)
		TEXT_APPEND(neighbour.name, "%.*s", (int)length, other->top->cgroup);
	else
		TEXT_COPY(neighbour.name, other->name);
	return neighbour;
}

static void add_contender(struct neighbour *neighbour, const struct contender *other, double behind)
{
	neighbour->behind += behind;
	neighbour->run += other->run;
	neighbour->wait += other->wait;
	neighbour->nr_runnable += other->nr_runnable;
	if (behind > neighbour->behind_chief) {
		neighbour->behind_chief = behind;
		neighbour->chief = other;
	}
}

/* The victim's wait behind each contender, indexed like the contenders. The caller frees it. */
static double *waits_behind(const struct rule_context *context, struct victim *victim)
{
	struct culprits culprits = contender_delayed_by(context, victim->contender);
	double *behind = xcalloc(context->contenders.count, sizeof(*behind));

	for (size_t i = 0; i < culprits.count; i++) {
		const struct contender *other =
			contenders_find(&context->contenders, &culprits.items[i]);
		const double share = seconds(culprits.items[i].wait_ns) / context->elapsed_s;

		if (other && other->is_us)
			victim->wait -= share;
		else if (other && other != victim->contender)
			behind[other - context->contenders.items] += share;
	}
	victim->estimate = culprits.estimate;
	culprits_free(&culprits);
	return behind;
}

/* The neighbour that the victim waited behind longest. Its chief is NULL if there is none. */
static struct neighbour worst_neighbour(const struct rule_context *context, struct victim *victim)
{
	double *behind = waits_behind(context, victim);
	struct neighbour *all = NULL, worst = { 0 };
	size_t count = 0;

	for_each_contender(other, context) {
		struct neighbour named;
		size_t at = 0;

		if (behind[other - context->contenders.items] <= 0)
			continue;
		named = name_neighbour(victim->contender, other);
		while (at < count && strcmp(all[at].name, named.name) != 0)
			at++;
		if (at == count)
			*ARRAY_APPEND(all, count) = named;
		add_contender(&all[at], other, behind[other - context->contenders.items]);
		if (all[at].behind > worst.behind)
			worst = all[at];
	}
	free(behind);
	free(all);
	return worst;
}

/* A CPU-bound contender needs its share of a CPU, but does not mind when that share comes. */
static bool is_cpu_bound(const struct contender *contender)
{
	return contender->sleeps <= 0 ||
	       contender_run_length_s(contender) >= CPU_BOUND_RUN_LENGTH_S;
}

/*
 * Whether the contender waits enough to be a victim. A CPU-bound one needs a longer wait, since it
 * waits that way whenever it shares a CPU with an equal. A task that has just been born, or that
 * hardly runs, such as one step of a build, is never a victim.
 */
static bool suffers(const struct contender *victim, double wait)
{
	return victim->run >= NEIGHBOUR_RUN_SHARE && !task_is_new(victim->top) &&
	       wait >= NEIGHBOUR_WAIT_SHARE &&
	       wait >= victim->run * (is_cpu_bound(victim) ? NEIGHBOUR_SPINNER_WAIT_PER_RUN
							   : NEIGHBOUR_WAIT_PER_RUN);
}

/*
 * Whether priorities are a reason not to blame the neighbour. A much lighter neighbour gives way as
 * soon as the victim wakes, and is blamed by an estimate only because it ran. A CPU-bound victim
 * with a much lower weight gets just the share that it was given.
 */
static bool priorities_explain(const struct rule_context *context,
			       const struct neighbour *neighbour, const struct victim *victim)
{
	const struct task *own = victim->contender->top, *other = neighbour->chief->top;
	struct entity of_own, of_other;

	if (!entities_competing(context->interval, own, other, &of_own, &of_other))
		return policy_is_realtime(own->policy);
	if (of_own.weight >= OUTWEIGHED_RATIO * of_other.weight)
		return victim->estimate || of_other.idle;
	return is_cpu_bound(victim->contender) &&
	       of_other.weight >= NEIGHBOUR_WEIGHT_RATIO * of_own.weight;
}

static bool is_noisy(const struct neighbour *neighbour, const struct contender *victim)
{
	/*
	 * Polls miss most of the run time of short-lived processes, so the number that were found
	 * runnable is a second measure of the demand.
	 */
	const double demand =
		MAX(neighbour->run + neighbour->wait, (double)neighbour->nr_runnable - 1);
	const double run_length_s = contender_run_length_s(neighbour->chief);
	const double own_run_length_s = contender_run_length_s(victim);

	/* A client and its server take short turns, and each waits for the other. */
	if (run_length_s < NEIGHBOUR_RUN_LENGTH_S &&
	    victim->wait < NEIGHBOUR_MEAN_WAIT_S * victim->timeslices)
		return false;
	/*
	 * As a burst of work ends, the burst waits behind the service that it held up, which is now
	 * catching up. To keep that service from being blamed, a CPU-bound victim needs a neighbour
	 * that really hogs the CPU.
	 */
	if (is_cpu_bound(victim) &&
	    MAX(neighbour->run, neighbour->behind / (double)victim->nr_threads) <
		    NEIGHBOUR_HOG_SHARE)
		return false;
	return demand >= NEIGHBOUR_DEMAND_RATIO * contender_demand(victim) ||
	       (!is_cpu_bound(victim) &&
		run_length_s >= NEIGHBOUR_RUN_LENGTH_RATIO * own_run_length_s);
}

/* The stages of a build or a pipeline are one job, whatever their names. */
static bool same_job(const struct neighbour *neighbour, const struct contender *victim)
{
	const struct process_info *own = victim->top->process;
	const struct process_info *other = neighbour->chief->top->process;

	return !neighbour->is_cgroup && own && other &&
	       (process_is_in_tree(other, own->pid) || process_is_in_tree(own, other->pid));
}

/* A weight has an effect only at the level where the two compete. */
static void advise(const struct rule_context *context, struct finding *finding,
		   const struct contender *victim, const struct contender *chief)
{
	struct entity own, other;

	finding_advice(finding, "Give the two different CPUs with taskset or cpuset.cpus, or ");
	if (is_cpu_bound(victim) ||
	    !entities_competing(context->interval, victim->top, chief->top, &own, &other)) {
		finding_advice(finding, "run fewer threads in {culprit}.");
	} else if (other.kind == ENTITY_TASK) {
		finding_advice(finding, "let {victim} preempt {culprit}, process by process.");
		finding_command(finding, chief->top, "chrt%s -i -p 0 %d",
				chief->partial ? "" : " -a",
				chief->partial ? chief->top->tid : chief->top->pid);
	} else if (other.kind == ENTITY_AUTOGROUP) {
		finding_advice(finding, "renice the whole session of {culprit}.");
		finding_command(finding, chief->top, "echo 19 >/proc/%d/autogroup",
				chief->top->pid);
	} else if (other.shares) {
		finding_name(finding, "group", "%s", other.cgroup);
		finding_advice(finding, "lower the cpu.shares of {group}.");
	} else {
		finding_name(finding, "group", "%s", other.cgroup);
		finding_advice(finding, "let {victim} preempt all of {group}.");
		finding_cgroup_command(finding, other.cgroup, "cpu.idle", 1);
	}
}

static void describe(struct finding *finding, const struct rule_context *context,
		     const struct neighbour *neighbour)
{
	finding_name_task(finding, "chief", neighbour->chief->top);
	finding_percent(finding, "culprit_cpu_pct",
			MIN(neighbour->run, (double)context->interval->last->nr_cpus));
	finding_mean(finding, "culprit_waiting", UNIT_RATIO, neighbour->wait);
	finding_summary(
		finding,
		"{victim} waits {waiting_pct} of the time{waiting_pct^}, {behind_pct} of that behind {culprit}");
	finding_evidence(
		finding,
		"{task} ran {cpu_pct} of the time on {cpus}, and waited {mean_wait_s} for each timeslice. The neighbour, chiefly its thread {chief}, took {culprit_cpu_pct} of a CPU and had a queue of {culprit_waiting}.");
}

/*
 * The waits of tasks that no poll saw. If the culprit is starting new tasks, those waits are taken
 * to be its own. Otherwise this is 0.
 */
static double unseen_wait(const struct rule_context *context, const struct contender *culprit)
{
	bool starts_tasks = false;
	double wait = 0;

	for_each_thread(task, culprit, context)
		starts_tasks |= task_is_new(task);
	for_each_load(load, context)
		wait += MAX(load_number(load, CPU_QUEUE) - load->seen_queue, 0);
	return starts_tasks ? wait : 0;
}

/*
 * Marks the victim's CPUs as noisy if its affinity allows no CPU with spare time, unless it is
 * CPU-bound. take_queues() then ranks a finding about the queue on those CPUs below this finding,
 * however long the queue is.
 */
static void mark_cpus(struct rule_context *context, const struct contender *victim)
{
	for_each_thread(task, victim, context) {
		struct cpu_load *load = load_of(context, task->cpu);

		if (load && task->affinity &&
		    !cpumask_intersects(task->affinity, &context->with_spare_time))
			load->noisy |= !is_cpu_bound(victim);
	}
}

static void report(struct rule_context *context, const struct contender *victim,
		   const struct neighbour *neighbour, bool estimate)
{
	const char *cgroup = victim->top->cgroup;
	const char *own = neighbour->is_cgroup && cgroup[1] ? cgroup : victim->name;
	const char *culprit = neighbour->is_cgroup && neighbour->behind_chief >=
							      MAIN_MEMBER_PART * neighbour->behind
				      ? neighbour->chief->top->cgroup
				      : neighbour->name;
	struct finding *finding = finding_new(context);

	finding_add_contenders(finding, context, victim, neighbour->chief, neighbour->behind);
	TEXT_COPY(finding->victims.items[0].name, own);
	TEXT_COPY(finding->culprits.items[0].name, culprit);
	if (own == cgroup)
		finding_set_cgroup(finding, cgroup);
	finding->subject = finding_subject(neighbour->name) + 3 * finding_subject(victim->name);
	/*
	 * A victim that runs longer at a time than its neighbour may only be a burst of work that
	 * is ending. It takes a second interval to tell.
	 */
	finding->conclusive =
		neighbour->is_cgroup &&
		contender_run_length_s(victim) < contender_run_length_s(neighbour->chief) &&
		finding->cost_s >= NEIGHBOUR_CONCLUSIVE_S;
	finding_name(finding, "task", "%s", victim->name);
	finding_percent(finding, "cpu_pct", victim->run);
	finding_percent(finding, "waiting_pct", victim->wait);
	finding_behind(finding, context, victim, neighbour->behind);
	finding_ratio(finding, "mean_wait_s", UNIT_SECONDS, victim->wait * context->elapsed_s,
		      victim->timeslices * context->elapsed_s);
	describe(finding, context, neighbour);
	if (estimate)
		finding_evidence(
			finding,
			" The blame is estimated from who shared the CPUs; --latency measures it.");
	advise(context, finding, victim, neighbour->chief);
	contender_explain(context, victim);
	mark_cpus(context, victim);
	finding->queue_role = QUEUE_EXPLAINED;
	context->culprits_queue += neighbour->wait + unseen_wait(context, neighbour->chief);
}

/*
 * Whether the neighbour caused enough of the victim's wait to be named. More is required if many
 * other tasks queue too, since the one that ran most may then be just one of the crowd.
 */
static bool stands_out(const struct rule_context *context, const struct neighbour *neighbour,
		       const struct victim *victim)
{
	double others = -(neighbour->wait + victim->contender->wait);

	for_each_load(load, context)
		others += load->seen_queue;
	return neighbour->behind >=
	       victim->wait * (others >= (double)context->interval->nr_cpus * OVERLOADED_QUEUE
				       ? MAIN_CAUSE_PART_IN_OVERLOAD
				       : MAIN_CAUSE_PART);
}

void examine_noisy_neighbour(struct rule_context *context)
{
	for_each_victim(contender, context, NEIGHBOUR_WAIT_SHARE) {
		struct victim victim = { contender, .wait = contender->wait };
		struct neighbour neighbour;

		if (!suffers(contender, victim.wait))
			continue;
		neighbour = worst_neighbour(context, &victim);
		if (neighbour.chief && stands_out(context, &neighbour, &victim) &&
		    suffers(contender, victim.wait) && is_noisy(&neighbour, contender) &&
		    !same_job(&neighbour, contender) &&
		    !priorities_explain(context, &neighbour, &victim))
			report(context, contender, &neighbour, victim.estimate);
	}
}
