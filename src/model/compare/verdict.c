// SPDX-License-Identifier: MIT
#include "model/compare/verdict.h"

#include <math.h>

#include "base/text.h"
#include "model/compare/fairness.h"
#include "model/perf_remedy.h"

/* How near to a whole number of CPUs a process must be to count as filling them. */
#define BOUND_TOLERANCE 0.05

#define SAY(verdict, ...) TEXT_APPEND((verdict)->sentence, __VA_ARGS__)

/* The CPUs that it keeps full, if that is one or all that it may use; else 0. */
static double cpus_filled(const struct compare_side *side)
{
	const double used =
		value_or(metric_value(&compare_metrics[COMPARE_CPUS_UTILIZED], side), 0);
	const double whole = MAX(round(used), 1);

	if (fabs(used - whole) > BOUND_TOLERANCE * whole)
		return 0;
	return whole == 1 || (side->allowed && whole == cpumask_count(side->allowed)) ? whole : 0;
}

static bool is_a_difference(const struct change *change)
{
	return change->finding == CHANGE_CLEAR || change->finding == CHANGE_UNTESTED;
}

/* "23.3% more", "2.50 times as much" */
static struct short_string how_much(double ratio, const char *more, const char *less,
				    const char *times)
{
	struct short_string words = { "" };

	if (ratio >= 2)
		TEXT_APPEND(words.text, "%.3g times %s", ratio, times);
	else
		TEXT_APPEND(words.text, "%.1f%% %s", 100 * fabs(ratio - 1),
			    ratio < 1 ? less : more);
	return words;
}

static void say_bound(const struct comparison *comparison, struct verdict *verdict)
{
	static const enum compare_metric stalls[] = {
		COMPARE_BACKEND_STALL_PCT, COMPARE_FRONTEND_STALL_PCT, COMPARE_BACKEND_SLOTS_PCT,
		COMPARE_FRONTEND_SLOTS_PCT, COMPARE_EXECUTION_STALL_PCT
	};
	const struct compare_side *a = &comparison->sides[SIDE_A], *b = &comparison->sides[SIDE_B];
	const struct change ipc = comparison_metric_change(comparison, COMPARE_IPC);
	const double cpus = cpus_filled(a);

	SAY(verdict, "Both are CPU-bound and use %.0f CPU%s each. ", cpus, plural(cpus));
	if (ipc.finding == CHANGE_UNKNOWN)
		SAY(verdict, "Telling them apart takes IPC and stalls, which are missing. ");
	else if (ipc.finding == CHANGE_CLEAR && value_known(ipc.ratio))
		SAY(verdict, "B runs %s instructions a cycle. ",
		    how_much(ipc.ratio.number, "more", "fewer", "as many").text);
	else if (ipc.finding == CHANGE_UNCLEAR)
		SAY(verdict, "Their IPC shows no clear difference. ");
	for (size_t i = 0; i < ARRAY_SIZE(stalls); i++) {
		const struct metric *metric = &compare_metrics[stalls[i]];

		if (comparison_metric_change(comparison, stalls[i]).finding != CHANGE_CLEAR)
			continue;
		SAY(verdict, "A has %s %s, and B %s. ", metric_format(metric, a).text,
		    metric->heading, metric_format(metric, b).text);
		break;
	}
}

static void say_ratio(struct verdict *verdict)
{
	if (verdict->has_ci95)
		SAY(verdict, " (B/A %.3f, 95%% interval %.3f to %.3f)", verdict->ratio.number,
		    verdict->ci95[0], verdict->ci95[1]);
	else if (value_known(verdict->ratio))
		SAY(verdict, " (B/A %.3f)", verdict->ratio.number);
	SAY(verdict, ".");
}

static void say_cpu_time(const struct comparison *comparison, const struct change *cpu,
			 struct verdict *verdict)
{
	const bool exited = comparison->sides[SIDE_A].exited || comparison->sides[SIDE_B].exited;
	const int winner = 'A' + verdict->less_cpu;

	if (cpu->finding == CHANGE_UNKNOWN) {
		SAY(verdict, "There is no CPU time to compare.");
		return;
	}
	if (cpu->finding == CHANGE_BOTH_ZERO) {
		SAY(verdict, "Neither used any CPU time, so there is nothing to compare.");
		return;
	}
	if (cpu->finding == CHANGE_TOO_EARLY)
		SAY(verdict, "It is too early to tell: that takes %d intervals%s",
		    SERIES_LEAST_TERMS, exited ? ", and one exited before then" : "");
	else if (cpu->finding == CHANGE_UNCLEAR)
		SAY(verdict, "There is no clear difference in CPU time");
	else if (value_or(cpu->ratio, 0) == 0)
		SAY(verdict, "%c costs the machine less: it uses no CPU time at all", winner);
	else
		SAY(verdict, "%c costs the machine less: B uses %s CPU time", winner,
		    how_much(cpu->ratio.number, "more", "less", "as much").text);
	say_ratio(verdict);
}

/* For whole jobs, where ending sooner is easily mistaken for costing less. */
static void say_totals(const struct comparison *comparison, struct verdict *verdict)
{
	const struct change cycles = comparison_counter_change(comparison, COMPARE_CYCLES);
	const struct value a = comparison->sides[SIDE_A].elapsed_s;
	const struct value b = comparison->sides[SIDE_B].elapsed_s;
	const struct value elapsed = value_ratio(b, a);

	if (is_a_difference(&cycles) && value_known(cycles.ratio))
		SAY(verdict, " B takes %s cycles.",
		    how_much(cycles.ratio.number, "more", "fewer", "as many").text);
	if (value_known(elapsed))
		SAY(verdict, " B ends in %s and A in %s: %s elapsed time.",
		    format_value(b, UNIT_SECONDS).text, format_value(a, UNIT_SECONDS).text,
		    how_much(elapsed.number, "more", "less", "the").text);
}

static void add_caveat(const struct comparison *comparison, const struct change *cpu,
		       struct verdict *verdict)
{
	const struct compare_side *a = &comparison->sides[SIDE_A], *b = &comparison->sides[SIDE_B];

	if (comparison->kind == COMPARISON_LIVE) {
		TEXT_COPY(
			verdict->caveat,
			"Running processes are compared by rate, which is not cost per job; --compare-run measures that.");
		if (a->exited || b->exited)
			TEXT_APPEND(verdict->caveat,
				    " %s exited, so this is for the time that both ran.",
				    a->exited && b->exited ? "Both have"
				    : a->exited		   ? "A has"
							   : "B has");
	} else if (cpu->finding != CHANGE_UNKNOWN && !cpu->has_ci95) {
		TEXT_APPEND(verdict->caveat, "%s noise is unknown; %s gives an interval.",
			    a->nr_runs == 1 && b->nr_runs == 1 ? "These are single runs, so their"
							       : "Their",
			    comparison->kind == COMPARISON_RUNS ? "--runs 10"
								: "the text of perf stat -r 10");
	}
}

static enum reason lacking(const struct comparison *comparison, enum compare_counter counter)
{
	const enum reason why = comparison->sides[SIDE_A].counters[counter].why;

	return why ? why : comparison->sides[SIDE_B].counters[counter].why;
}

static void note_missing(const struct comparison *comparison, struct verdict *verdict)
{
	const enum reason why = lacking(comparison, COMPARE_CYCLES);
	const struct compare_side *sides = comparison->sides;

	if (lacking(comparison, COMPARE_TASK_CLOCK))
		TEXT_COPY(
			verdict->missing,
			"CPU time is missing: it takes perf stat's task-clock, for a command or a process, not for whole CPUs.");
	else if (why)
		TEXT_APPEND(verdict->missing, "Cycles, IPC and stalls are missing: %s. %s",
			    reasons[why].sentence, perf_remedy(why, PERF_SCOPE_TASKS)->brief);
	else if (sides[SIDE_A].user_only || sides[SIDE_B].user_only)
		TEXT_APPEND(verdict->missing, "The hardware counters leave out the kernel. %s",
			    perf_remedy(REASON_USER_ONLY, PERF_SCOPE_TASKS)->brief);
}

/* Says so if children do most of a side's work. The sides' own times then answer nothing. */
static bool say_children(const struct comparison *comparison, struct verdict *verdict)
{
	for (int i = 0; i < NR_SIDES; i++) {
		const struct compare_side *side = &comparison->sides[i];
		const double own_ms = value_or(side->counters[COMPARE_TASK_CLOCK], 0);

		if (side->children_ms > MAX(own_ms, LEAST_CHILDREN_MS))
			SAY(verdict,
			    "%c's children do its work: they used %s of CPU time, and it used %s. ",
			    'A' + i, format_number(side->children_ms, UNIT_MILLISECONDS).text,
			    format_number(own_ms, UNIT_MILLISECONDS).text);
	}
	if (!verdict->sentence[0])
		return false;
	SAY(verdict, "A PID stands for one process, so there is no verdict.");
	return true;
}

void comparison_verdict(const struct comparison *comparison, const struct topology *topology,
			struct verdict *verdict)
{
	const struct change cpu = comparison_counter_change(comparison, COMPARE_TASK_CLOCK);
	const bool live = comparison->kind == COMPARISON_LIVE;
	const double filled = cpus_filled(&comparison->sides[SIDE_A]);

	*verdict = (struct verdict){
		.less_cpu = NO_SIDE,
		.ratio = cpu.ratio,
		.has_ci95 = cpu.has_ci95,
		.ci95 = { cpu.ci95[0], cpu.ci95[1] },
		.cpu_bound =
			live && filled > 0 && filled == cpus_filled(&comparison->sides[SIDE_B]),
	};
	if (say_children(comparison, verdict)) {
		verdict->ratio = value_missing(REASON_LOWER_BOUND);
		verdict->has_ci95 = verdict->cpu_bound = false;
		return;
	}
	/* A difference without a ratio means that A used nothing. */
	if (is_a_difference(&cpu))
		verdict->less_cpu = value_or(cpu.ratio, INFINITY) > 1 ? SIDE_A : SIDE_B;
	if (verdict->cpu_bound)
		say_bound(comparison, verdict);
	say_cpu_time(comparison, &cpu, verdict);
	if (!live)
		say_totals(comparison, verdict);
	add_caveat(comparison, &cpu, verdict);
	compare_check_fairness(comparison, topology, verdict);
	note_missing(comparison, verdict);
}
