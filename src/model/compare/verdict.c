// SPDX-License-Identifier: MIT
#include "model/compare/verdict.h"

#include <math.h>

#include "base/text.h"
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

static struct change counter_change(const struct comparison *comparison, int side,
				    enum compare_counter counter)
{
	return comparison_change(comparison, side, &compare_counters[counter]);
}

/* It stays so if the count is lost, since CPU time a second would answer another question. */
static bool counts_requests(const struct comparison *comparison)
{
	const enum reason why = comparison->sides[SIDE_A].counters[COMPARE_REQUESTS].why;

	return comparison->kind == COMPARISON_LIVE && (!why || why == REASON_NO_REQUESTS);
}

static const char *cost_words(const struct comparison *comparison)
{
	return counts_requests(comparison) ? "CPU time a request" : "CPU time";
}

static bool all_cpu_bound(const struct comparison *comparison)
{
	const double filled = cpus_filled(&comparison->sides[SIDE_A]);

	for (int i = SIDE_B; i < comparison->nr_sides; i++)
		if (cpus_filled(&comparison->sides[i]) != filled)
			return false;
	return comparison->kind == COMPARISON_LIVE && filled > 0 && !counts_requests(comparison);
}

static void say_stalls(const struct comparison *comparison, struct verdict *verdict)
{
	static const enum compare_metric stalls[] = {
		COMPARE_BACKEND_STALL_PCT, COMPARE_FRONTEND_STALL_PCT, COMPARE_BACKEND_SLOTS_PCT,
		COMPARE_FRONTEND_SLOTS_PCT, COMPARE_EXECUTION_STALL_PCT
	};

	for (size_t i = 0; i < ARRAY_SIZE(stalls); i++) {
		const struct metric *metric = &compare_metrics[stalls[i]];

		if (comparison_change(comparison, SIDE_B, metric).finding != CHANGE_CLEAR)
			continue;
		SAY(verdict, "A has %s %s, and B %s. ",
		    metric_format(metric, &comparison->sides[SIDE_A]).text, metric->heading,
		    metric_format(metric, &comparison->sides[SIDE_B]).text);
		return;
	}
}

static void say_bound(const struct comparison *comparison, struct verdict *verdict)
{
	const double cpus = cpus_filled(&comparison->sides[SIDE_A]);
	const bool pair = comparison->nr_sides == 2;

	SAY(verdict, "%s are CPU-bound and use %.0f CPU%s each. ", pair ? "Both" : "All", cpus,
	    plural(cpus));
	for (int i = SIDE_B; i < comparison->nr_sides; i++) {
		const struct change ipc =
			comparison_change(comparison, i, &compare_metrics[COMPARE_IPC]);

		if (ipc.finding == CHANGE_UNKNOWN && i == SIDE_B)
			SAY(verdict,
			    "Telling them apart takes IPC and stalls, which are missing. ");
		else if (ipc.finding == CHANGE_CLEAR && value_known(ipc.ratio))
			SAY(verdict, "%c runs %s instructions a cycle. ", side_letter(i),
			    how_much(ipc.ratio.number, "more", "fewer", "as many").text);
		else if (ipc.finding == CHANGE_UNCLEAR && pair)
			SAY(verdict, "Their IPC shows no clear difference. ");
	}
	if (pair)
		say_stalls(comparison, verdict);
}

static void say_ratio(const struct change *cpu, int side, struct verdict *verdict)
{
	if (cpu->has_ci95)
		SAY(verdict, " (%c/A %.3f, 95%% interval %.3f to %.3f)", side_letter(side),
		    cpu->ratio.number, cpu->ci95[0], cpu->ci95[1]);
	else if (value_known(cpu->ratio))
		SAY(verdict, " (%c/A %.3f)", side_letter(side), cpu->ratio.number);
	SAY(verdict, ".");
}

static void say_too_early(const struct comparison *comparison, struct verdict *verdict)
{
	SAY(verdict, "It is too early to tell: that takes %d intervals%s", SERIES_LEAST_TERMS,
	    comparison->any_exited ? ", and one exited before then" : "");
}

static void say_pair(const struct comparison *comparison, const struct change *cpu,
		     struct verdict *verdict)
{
	const char winner = side_letter(verdict->less_cpu);

	if (cpu->finding == CHANGE_UNKNOWN)
		SAY(verdict, "There is no %s to compare", cost_words(comparison));
	else if (cpu->finding == CHANGE_LOWER_BOUND)
		SAY(verdict,
		    "Processes came and went unseen, so only a lower bound of CPU time is known");
	else if (cpu->finding == CHANGE_BOTH_ZERO)
		SAY(verdict, "Neither used any CPU time, so there is nothing to compare");
	else if (cpu->finding == CHANGE_TOO_EARLY)
		say_too_early(comparison, verdict);
	else if (cpu->finding == CHANGE_UNCLEAR)
		SAY(verdict, "There is no clear difference in %s", cost_words(comparison));
	else if (value_or(cpu->ratio, 0) == 0)
		SAY(verdict, "%c costs the machine less: it uses no CPU time at all", winner);
	else
		SAY(verdict, "%c costs the machine less: B uses %s %s", winner,
		    how_much(cpu->ratio.number, "more", "less", "as much").text,
		    cost_words(comparison));
	say_ratio(cpu, SIDE_B, verdict);
}

static void say_one_of_many(const struct change *cpu, int side, const char *cost,
			    struct verdict *verdict)
{
	SAY(verdict, " %c ", side_letter(side));
	if (cpu->finding == CHANGE_UNKNOWN || cpu->finding == CHANGE_LOWER_BOUND)
		SAY(verdict, "cannot be compared with A");
	else if (!is_a_difference(cpu))
		SAY(verdict, "shows no clear difference");
	else if (!value_known(cpu->ratio))
		SAY(verdict, "uses CPU time, and A none");
	else
		SAY(verdict, "uses %s %s",
		    how_much(cpu->ratio.number, "more", "less", "as much").text, cost);
	say_ratio(cpu, side, verdict);
}

/* Each side is tested against A alone, so it is not said that one of them beats another. */
static void say_many(const struct comparison *comparison, const struct change *cpu,
		     struct verdict *verdict)
{
	if (cpu[SIDE_B].finding == CHANGE_TOO_EARLY) {
		say_too_early(comparison, verdict);
		SAY(verdict, ".");
		return;
	}
	if (verdict->less_cpu == SIDE_A)
		SAY(verdict, "A costs the machine least.");
	else if (verdict->less_cpu != NO_SIDE)
		SAY(verdict, "%c saves the most against A.", side_letter(verdict->less_cpu));
	else
		SAY(verdict, "None clearly costs the machine less than A.");
	for (int i = SIDE_B; i < comparison->nr_sides; i++)
		say_one_of_many(&cpu[i], i, cost_words(comparison), verdict);
}

/* For whole jobs, where ending sooner is easily mistaken for costing less. */
static void say_totals(const struct comparison *comparison, struct verdict *verdict)
{
	const struct change cycles = counter_change(comparison, SIDE_B, COMPARE_CYCLES);
	const struct value a = comparison->sides[SIDE_A].elapsed_s;
	const struct value b = comparison->sides[SIDE_B].elapsed_s;
	const struct change elapsed = comparison_change(comparison, SIDE_B, &compare_elapsed);

	if (is_a_difference(&cycles) && value_known(cycles.ratio))
		SAY(verdict, " B takes %s cycles.",
		    how_much(cycles.ratio.number, "more", "fewer", "as many").text);
	if (!value_known(elapsed.ratio))
		return;
	SAY(verdict, " B ends in %s and A in %s: ", format_value(b, UNIT_SECONDS).text,
	    format_value(a, UNIT_SECONDS).text);
	if (!is_a_difference(&elapsed))
		SAY(verdict, "no clear difference in elapsed time.");
	else
		SAY(verdict, "%s elapsed time.",
		    how_much(elapsed.ratio.number, "more", "less", "the").text);
}

static void note_exits(const struct comparison *comparison, struct verdict *verdict)
{
	const bool pair = comparison->nr_sides == 2;
	const char *const all = pair ? "both" : "all";
	int count = 0, last = 0;

	for (int i = 0; i < comparison->nr_sides; i++) {
		count += comparison->sides[i].exited;
		last = comparison->sides[i].exited ? i : last;
	}
	if (count == 1)
		TEXT_APPEND(verdict->caveat, " %c has", side_letter(last));
	else
		TEXT_APPEND(verdict->caveat, " %s have", pair ? "Both" : "Several");
	TEXT_APPEND(verdict->caveat, " exited, so this is for the time that %s ran.", all);
}

static void add_caveat(const struct comparison *comparison, const struct change *cpu,
		       struct verdict *verdict)
{
	const struct compare_side *a = &comparison->sides[SIDE_A], *b = &comparison->sides[SIDE_B];

	if (comparison->kind == COMPARISON_LIVE) {
		TEXT_COPY(
			verdict->caveat,
			counts_requests(comparison)
				? "All of a side's CPU time is put down to its requests, so compare them at like loads."
				: "Running processes are compared by rate, which is not cost per job; --requests or --compare-run measures that.");
		if (comparison->any_exited && comparison->shared_ns)
			note_exits(comparison, verdict);
	} else if (cpu->finding != CHANGE_UNKNOWN && !cpu->tested) {
		TEXT_APPEND(verdict->caveat, "%s noise is unknown; %s gives an interval.",
			    a->nr_runs == 1 && b->nr_runs == 1 ? "These are single runs, so their"
							       : "Their",
			    comparison->kind == COMPARISON_RUNS ? "--runs 10"
								: "the text of perf stat -r 10");
	} else if (a->file[0] &&
		   a->session != comparison->sides[comparison->nr_sides - 1].session) {
		TEXT_COPY(
			verdict->caveat,
			"They were not run by turns, so whatever else changed on the machine counts as a difference.");
	}
}

static enum reason lacking(const struct comparison *comparison, enum compare_counter counter)
{
	enum reason why = REASON_NONE;

	for (int i = 0; i < comparison->nr_sides && !why; i++)
		why = comparison->sides[i].counters[counter].why;
	return why == REASON_TOO_SHORT ? REASON_NONE : why;
}

static void note_missing(const struct comparison *comparison, struct verdict *verdict)
{
	const enum reason why = lacking(comparison, COMPARE_CYCLES);
	bool user_only = false;

	for (int i = 0; i < comparison->nr_sides; i++)
		user_only |= comparison->sides[i].user_only;
	if (lacking(comparison, COMPARE_TASK_CLOCK) == REASON_NOT_COUNTED)
		TEXT_COPY(
			verdict->missing,
			"CPU time is missing: task-clock was not counted, as when the tasks never run.");
	else if (lacking(comparison, COMPARE_TASK_CLOCK))
		TEXT_COPY(
			verdict->missing,
			"CPU time is missing: it takes perf stat's task-clock, for a command or a process, not for whole CPUs.");
	else if (counts_requests(comparison) && lacking(comparison, COMPARE_REQUESTS))
		TEXT_APPEND(verdict->missing, "The cost of a request is missing: %s.",
			    reasons[REASON_NO_REQUESTS].sentence);
	else if (why)
		TEXT_APPEND(verdict->missing, "Cycles, IPC and stalls are missing: %s. %s",
			    reasons[why].sentence, perf_remedy(why, PERF_SCOPE_TASKS)->brief);
	else if (user_only)
		TEXT_APPEND(verdict->missing, "The hardware counters leave out the kernel. %s",
			    perf_remedy(REASON_USER_ONLY, PERF_SCOPE_TASKS)->brief);
}

/* Says so if children do most of a side's work. The sides' own times then answer nothing. */
static bool say_children(const struct comparison *comparison, struct verdict *verdict)
{
	for (int i = 0; i < comparison->nr_sides; i++) {
		const struct compare_side *side = &comparison->sides[i];
		const double own_ms = value_or(side->counters[COMPARE_TASK_CLOCK], 0);

		if (compare_children_do_the_work(side))
			SAY(verdict,
			    "%c's children do its work: they used %s of CPU time, and it used %s. ",
			    side_letter(i),
			    format_number(side->children_ms, UNIT_MILLISECONDS).text,
			    format_number(own_ms, UNIT_MILLISECONDS).text);
	}
	if (!verdict->sentence[0])
		return false;
	SAY(verdict,
	    "A PID stands for one process, so there is no verdict; tree:PID counts its children too.");
	return true;
}

static bool say_left_running(const struct comparison *comparison, struct verdict *verdict)
{
	for (int i = 0; i < comparison->nr_sides; i++)
		if (comparison->sides[i].left_running)
			SAY(verdict, "%c left processes running that did not end. ",
			    side_letter(i));
	if (!verdict->sentence[0])
		return false;
	SAY(verdict,
	    "The whole cost is unknown, so there is no verdict. Have the command wait for them, or start a server with --prepare.");
	return true;
}

const struct metric *verdict_figure(const struct comparison *comparison)
{
	return counts_requests(comparison) ? &compare_metrics[COMPARE_CPU_PER_REQUEST]
					   : &compare_counters[COMPARE_TASK_CLOCK];
}

static int choose_winner(const struct change *cpu, int nr_sides)
{
	int winner = NO_SIDE, nr_dearer = 0;
	double lowest = 1;

	for (int i = SIDE_B; i < nr_sides; i++) {
		/* A difference without a ratio means that A used nothing. */
		const double ratio =
			is_a_difference(&cpu[i]) ? value_or(cpu[i].ratio, INFINITY) : 1;

		nr_dearer += ratio > 1;
		if (ratio < lowest) {
			lowest = ratio;
			winner = i;
		}
	}
	return nr_dearer == nr_sides - 1 ? SIDE_A : winner;
}

void comparison_verdict(const struct comparison *comparison, const struct topology *topology,
			struct verdict *verdict)
{
	struct change *cpu = verdict->changes;
	bool misleading;

	*verdict = (struct verdict){ .less_cpu = NO_SIDE };
	misleading = say_left_running(comparison, verdict) || say_children(comparison, verdict);
	for (int i = SIDE_B; i < comparison->nr_sides; i++)
		cpu[i] = misleading ? (struct change){ .finding = CHANGE_LOWER_BOUND,
						       .ratio = value_missing(REASON_LOWER_BOUND) }
				    : comparison_change(comparison, i, verdict_figure(comparison));
	if (misleading)
		return;
	verdict->less_cpu = choose_winner(cpu, comparison->nr_sides);
	verdict->cpu_bound = all_cpu_bound(comparison);
	if (verdict->cpu_bound)
		say_bound(comparison, verdict);
	if (comparison->nr_sides > 2)
		say_many(comparison, cpu, verdict);
	else
		say_pair(comparison, &cpu[SIDE_B], verdict);
	if (comparison->kind != COMPARISON_LIVE && comparison->nr_sides == 2)
		say_totals(comparison, verdict);
	add_caveat(comparison, &cpu[SIDE_B], verdict);
	compare_check_fairness(comparison, topology, &verdict->warnings);
	for (int i = 0; i < comparison->nr_sides; i++)
		compare_check_steadiness(comparison, i, &verdict->warnings);
	note_missing(comparison, verdict);
}
