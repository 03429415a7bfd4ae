// SPDX-License-Identifier: MIT
#include "model/compare/limit.h"

#include "model/compare/fairness.h"

static bool more_is_better(const struct metric *figure)
{
	return figure == &compare_metrics[COMPARE_IPC] || figure == &compare_metrics[COMPARE_GHZ] ||
	       figure == &compare_metrics[COMPARE_RETIRING_SLOTS_PCT] ||
	       figure == &compare_metrics[COMPARE_REQUEST_RATE] ||
	       figure == &compare_counters[COMPARE_REQUESTS];
}

static const char *why_untestable(const struct comparison *comparison, int side,
				  const struct metric *figure, const struct change *change)
{
	const char *const no_interval = comparison_why_no_interval(comparison, side, figure);

	if (comparison->sides[SIDE_A].died)
		return "A died during the comparison";
	if (comparison->sides[side].died)
		return "it died during the comparison";
	if (comparison->sides[SIDE_A].left_running || comparison->sides[side].left_running)
		return "a command left processes running that did not end";
	if (compare_children_do_the_work(&comparison->sides[SIDE_A]) ||
	    compare_children_do_the_work(&comparison->sides[side]))
		return "children do the work, and a PID leaves them out; give tree:PID";
	if (change->finding == CHANGE_UNKNOWN || change->finding == CHANGE_LOWER_BOUND)
		return reasons[change->ratio.why].sentence;
	if (no_interval)
		return no_interval;
	if (change->finding == CHANGE_TOO_EARLY)
		return "there are too few intervals; give -n 5 or more";
	if (change->tested)
		return NULL;
	return comparison->kind == COMPARISON_RUNS
		       ? "the noise of a single run is unknown; give --runs 2 or more"
		       : "its noise is unknown; save several runs, or the text of perf stat -r";
}

enum limit_result limit_check(const struct comparison *comparison, int side,
			      const struct metric *figure, double pct, struct error *why)
{
	const struct change change = comparison_change(comparison, side, figure);
	const char *const cause = why_untestable(comparison, side, figure, &change);
	const bool rising = !more_is_better(figure);

	if (cause) {
		error_set(why, "%c's %s cannot be tested: %s", side_letter(side), figure->name,
			  cause);
		return LIMIT_UNTESTABLE;
	}
	if (change.has_ci95) {
		error_set(
			why,
			"%c's %s is %+.1f%% against A's (95%% interval %+.1f%% to %+.1f%%), which is worse than the %g%% allowed",
			side_letter(side), figure->name, 100 * (change.ratio.number - 1),
			100 * (change.ci95[0] - 1), 100 * (change.ci95[1] - 1), pct);
		return (rising ? change.ci95[0] - 1 : 1 - change.ci95[1]) > pct / 100 ? LIMIT_BROKEN
										      : LIMIT_KEPT;
	}
	/* One of the two is 0: A, if there is no ratio. */
	error_set(why, "%c's %s is %s, and A's is %s", side_letter(side), figure->name,
		  metric_format(figure, &comparison->sides[side]).text,
		  metric_format(figure, &comparison->sides[SIDE_A]).text);
	return change.finding == CHANGE_CLEAR && rising != value_known(change.ratio) ? LIMIT_BROKEN
										     : LIMIT_KEPT;
}
