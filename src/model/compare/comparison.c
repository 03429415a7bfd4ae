// SPDX-License-Identifier: MIT
#include "model/compare/comparison.h"

#include <math.h>

#include "base/text.h"
#include "model/compare/dead_counters.h"

/* Less than this is no difference to act on, however steady it is. */
#define LEAST_CHANGE 0.01
/* A count that missed more of the CPU time than this, and is not scaled up, is a lower bound. */
#define LEAST_COVERAGE_PCT 99

static struct compare_count count_between(const struct compare_count *from,
					  const struct compare_count *to)
{
	return (struct compare_count){
		.raw = { clamped_delta(from->raw.count, to->raw.count),
			 clamped_delta(from->raw.enabled_ns, to->raw.enabled_ns),
			 clamped_delta(from->raw.running_ns, to->raw.running_ns),
			 to->raw.why ? to->raw.why : from->raw.why },
		.scaled = clamped_delta(from->scaled, to->scaled),
		.scaled_ns = clamped_delta(from->scaled_ns, to->scaled_ns),
	};
}

static void count_join(struct compare_count *sum, const struct compare_count *part)
{
	sum->raw.count += part->raw.count;
	sum->raw.enabled_ns += part->raw.enabled_ns;
	sum->raw.running_ns += part->raw.running_ns;
	sum->scaled += part->scaled;
	sum->scaled_ns += part->scaled_ns;
	if (part->raw.why)
		sum->raw.why = part->raw.why;
}

static void set_figures(struct compare_side *side, const struct compare_count *counts,
			uint64_t elapsed_ns, double runs)
{
	for (enum compare_counter i = 0; i < NR_COMPARE_COUNTERS; i++) {
		const double unit = compare_counters[i].unit == UNIT_MILLISECONDS ? NS_PER_MS : 1;

		side->counters[i] = compare_count_value(&counts[i]);
		side->counters[i].number /= unit * runs;
		side->coverage_pct[i] = compare_count_coverage(&counts[i]);
	}
	for (int i = 0; i < NR_SLOT_KINDS; i++)
		side->stated_slots_pct[i] = value_missing(REASON_NOT_RECORDED);
	side->elapsed_s = value_of(seconds(elapsed_ns) / runs);
	compare_side_drop_dead_counters(side);
}

/* A term that was not measured still takes its place, to keep the two sides in step. */
static void add_term(struct series *series, struct fraction term, bool independent)
{
	const bool known = value_known(term.numerator) && value_known(term.denominator);

	series->independent = independent;
	series_add(series, known ? term.numerator.number : 0, known ? term.denominator.number : 0);
}

static void add_terms(struct compare_history *history, const struct compare_count *counts,
		      uint64_t elapsed_ns, bool is_run)
{
	struct compare_side step = { 0 };

	set_figures(&step, counts, elapsed_ns, 1);
	for (int i = 0; i < NR_COMPARE_COUNTERS; i++) {
		const struct fraction term = { step.counters[i],
					       is_run ? value_of(1) : step.elapsed_s };

		add_term(&history->counters[i], term, is_run);
	}
	for (enum compare_metric i = 0; i < NR_COMPARE_METRICS; i++)
		add_term(&history->metrics[i], compare_fraction(&step, i), is_run);
}

static void add_sums(struct compare_history *history, const struct compare_count *counts,
		     uint64_t elapsed_ns)
{
	for (int i = 0; i < NR_COMPARE_COUNTERS; i++)
		count_join(&history->sums[i], &counts[i]);
	history->elapsed_ns += elapsed_ns;
}

/* One interval is too short for this: a thread is not read at the same moment as its clock. */
static void find_lower_bounds(struct compare_side *side, const struct compare_count *sums)
{
	for (enum compare_counter i = 0; i < NR_COMPARE_COUNTERS; i++)
		side->lower_bound[i] = !compare_counter_is_hardware(i) &&
				       sums[i].scaled_ns >= sums[i].raw.enabled_ns &&
				       value_or(side->coverage_pct[i], 100) < LEAST_COVERAGE_PCT;
}

/* No poll sees the moment of an exit. It is put where the CPU time runs out at the usual rate. */
static uint64_t estimate_tail_ns(const struct compare_history *history, uint64_t tail_cpu_ns,
				 uint64_t longest_ns)
{
	const uint64_t cpu_ns = history->sums[COMPARE_TASK_CLOCK].scaled;

	if (!cpu_ns || !tail_cpu_ns)
		return longest_ns / 2;
	return MIN(longest_ns, round_to_u64((double)tail_cpu_ns * (double)history->elapsed_ns /
					    (double)cpu_ns));
}

static void describe(struct compare_side *side, const struct compare_process *process)
{
	TEXT_COPY(side->name, process->comm);
	side->pid = process->pid;
	side->nr_threads = process->nr_threads;
	side->nr_covered = process->nr_covered;
	side->exited = process->exited;
	side->user_only = process->user_only;
	side->allowed = process->allowed;
	side->ran = process->ran;
}

void comparison_add_interval(struct comparison *comparison, const struct compare_sample *from,
			     const struct compare_sample *to, uint64_t elapsed_ns)
{
	const bool both_alive = !to->sides[SIDE_A].exited && !to->sides[SIDE_B].exited;

	comparison->nr_terms++;
	comparison->shared_ns += both_alive ? elapsed_ns : 0;
	for (int i = 0; i < NR_SIDES; i++) {
		const struct compare_process *before = &from->sides[i], *now = &to->sides[i];
		struct compare_history *history = &comparison->histories[i];
		struct compare_side *side = &comparison->sides[i];
		struct compare_count counts[NR_COMPARE_COUNTERS];

		for (int c = 0; c < NR_COMPARE_COUNTERS; c++)
			counts[c] = count_between(&before->counts[c], &now->counts[c]);
		if (both_alive)
			add_terms(history, counts, elapsed_ns, false);
		if (now->exited && !before->exited)
			history->tail_ns = estimate_tail_ns(history, now->tail_ns, elapsed_ns);
		add_sums(history, counts,
			 now->exited ? clamped_delta(before->alive_ns, now->alive_ns) : elapsed_ns);
		describe(side, now);
		set_figures(side, history->sums, history->elapsed_ns + history->tail_ns, 1);
		find_lower_bounds(side, history->sums);
		side->elapsed_s.estimate = now->exited;
		side->children_ms +=
			1000 * seconds(clamped_delta(before->children_ns, now->children_ns));
		side->counters[COMPARE_TASK_CLOCK].estimate |= now->tail_lost;
		if (now->exited && !history->elapsed_ns)
			side->elapsed_s = value_missing(REASON_EXITED);
	}
}

void comparison_add_runs(struct comparison *comparison, const struct compare_sample *runs)
{
	comparison->kind = COMPARISON_RUNS;
	comparison->nr_terms++;
	for (int i = 0; i < NR_SIDES; i++) {
		const struct compare_process *run = &runs->sides[i];
		struct compare_history *history = &comparison->histories[i];
		struct compare_side *side = &comparison->sides[i];

		add_terms(history, run->counts, run->alive_ns, true);
		add_sums(history, run->counts, run->alive_ns);
		side->nr_runs++;
		side->user_only = run->user_only;
		side->allowed = run->allowed;
		set_figures(side, history->sums, history->elapsed_ns, side->nr_runs);
		find_lower_bounds(side, history->sums);
	}
}

/* The evidence about one figure: its two means, and their ratio. */
struct evidence {
	struct estimate a, b, ratio;
};

static enum change_finding weigh(const struct evidence *evidence, bool differs,
				 enum comparison_kind kind)
{
	const double a = evidence->a.mean, b = evidence->b.mean;
	const bool tested = evidence->a.known && evidence->b.known;

	if (!tested && kind == COMPARISON_LIVE)
		return CHANGE_TOO_EARLY;
	if (a == 0 && b == 0)
		return CHANGE_BOTH_ZERO;
	if (a == b || fabs(b - a) < LEAST_CHANGE * a)
		return CHANGE_UNCLEAR;
	if (!tested)
		return CHANGE_UNTESTED;
	return differs ? CHANGE_CLEAR : CHANGE_UNCLEAR;
}

static struct change judge(const struct comparison *comparison, const struct metric *metric,
			   struct evidence evidence)
{
	const struct value a = metric_value(metric, &comparison->sides[SIDE_A]);
	const struct value b = metric_value(metric, &comparison->sides[SIDE_B]);
	const struct estimate ratio = evidence.ratio;
	const struct significance test = significance_test(evidence.a, evidence.b, ratio, 1);
	struct change change = { .ratio = value_ratio(b, a) };

	if (!value_known(a) || !value_known(b)) {
		change.ratio = value_known(a) ? b : a;
		change.finding = change.ratio.why == REASON_TOO_SHORT	  ? CHANGE_TOO_EARLY
				 : change.ratio.why == REASON_LOWER_BOUND ? CHANGE_LOWER_BOUND
									  : CHANGE_UNKNOWN;
		return change;
	}
	if (evidence.a.mean > 0)
		change.ratio = value_estimate(ratio.mean, a.estimate || b.estimate);
	else if (evidence.a.known)
		change.ratio = value_missing(REASON_NO_EVENTS);
	change.has_ci95 = test.has_ci95;
	change.ci95[0] = test.ci95[0];
	change.ci95[1] = test.ci95[1];
	change.finding = weigh(&evidence, test.differs, comparison->kind);
	return change;
}

static struct evidence from_series(const struct series *a, const struct series *b)
{
	return (struct evidence){ series_estimate(a), series_estimate(b), series_ratio(a, b) };
}

static struct evidence from_files(const struct compare_side *sides, const struct metric *metric,
				  double noise_a, double noise_b)
{
	const double noise[NR_SIDES] = { noise_a, noise_b };
	struct estimate means[NR_SIDES];

	for (int i = 0; i < NR_SIDES; i++) {
		const double mean = value_or(metric_value(metric, &sides[i]), 0);

		means[i] = (struct estimate){ mean, mean * noise[i], sides[i].nr_runs - 1,
					      noise[i] > 0 && sides[i].nr_runs > 1 };
	}
	return (struct evidence){ means[SIDE_A], means[SIDE_B],
				  estimates_ratio(means[SIDE_A], means[SIDE_B]) };
}

struct change comparison_counter_change(const struct comparison *comparison,
					enum compare_counter counter)
{
	const struct compare_history *histories = comparison->histories;
	const struct compare_side *sides = comparison->sides;
	const struct metric *metric = &compare_counters[counter];

	if (sides[SIDE_A].lower_bound[counter] || sides[SIDE_B].lower_bound[counter])
		return (struct change){ .finding = CHANGE_LOWER_BOUND,
					.ratio = value_missing(REASON_LOWER_BOUND) };
	if (comparison->kind == COMPARISON_FILES)
		return judge(comparison, metric,
			     from_files(sides, metric, sides[SIDE_A].noise[counter],
					sides[SIDE_B].noise[counter]));
	return judge(comparison, metric,
		     from_series(&histories[SIDE_A].counters[counter],
				 &histories[SIDE_B].counters[counter]));
}

struct change comparison_metric_change(const struct comparison *comparison,
				       enum compare_metric metric)
{
	const struct compare_history *histories = comparison->histories;

	if (comparison->kind == COMPARISON_FILES)
		return judge(comparison, &compare_metrics[metric],
			     from_files(comparison->sides, &compare_metrics[metric], 0, 0));
	return judge(comparison, &compare_metrics[metric],
		     from_series(&histories[SIDE_A].metrics[metric],
				 &histories[SIDE_B].metrics[metric]));
}
