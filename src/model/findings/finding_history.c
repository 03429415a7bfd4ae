// SPDX-License-Identifier: MIT
#include "model/findings/finding_history.h"

#include <string.h>

#include "base/memory.h"

void finding_history_push(struct finding_history *history, const struct interval *interval)
{
	struct examined_interval *intervals = history->intervals;

	findings_free(&intervals[FINDING_HISTORY - 1].found);
	memmove(intervals + 1, intervals, (FINDING_HISTORY - 1) * sizeof(*intervals));
	intervals[0].found = findings_examine(interval);
	intervals[0].elapsed_s = seconds(interval->elapsed_ns);
	history->count = MIN(history->count + 1, FINDING_HISTORY);
}

void finding_history_free(struct finding_history *history)
{
	for (size_t age = 0; age < history->count; age++)
		findings_free(&history->intervals[age].found);
	history->count = 0;
}

static bool wins_vote(const struct finding_history *history, const struct finding *finding)
{
	size_t repeat_before = 0;

	for (size_t age = 0; age < history->count; age++) {
		const struct finding *match =
			findings_find(&history->intervals[age].found, finding);

		if (match && (match->conclusive || age < repeat_before))
			return true;
		if (match)
			repeat_before = age + FINDING_VOTERS;
	}
	return false;
}

/*
 * Beside a hog, each interval can have another victim. None of those findings is then confirmed,
 * and yet each supersedes overloaded.
 */
static bool overload_stays_unexplained(const struct finding_history *history)
{
	for (size_t age = 0; age < FINDING_VOTERS; age++) {
		const struct findings *found = &history->intervals[age].found;
		bool overloaded = found->superseded;

		for (size_t i = 0; i < found->count; i++) {
			const struct finding *finding = &found->items[i];

			if (finding->queue_role == QUEUE_EXPLAINED && wins_vote(history, finding))
				return false;
			overloaded |= finding->queue_role == QUEUE_REPORTED;
		}
		if (!overloaded)
			return false;
	}
	return true;
}

bool finding_history_confirms(const struct finding_history *history, const struct finding *finding)
{
	return wins_vote(history, finding) ||
	       (finding->queue_role == QUEUE_REPORTED && overload_stays_unexplained(history));
}

const struct finding *finding_history_last_resort(const struct finding_history *history)
{
	return overload_stays_unexplained(history) ? history->intervals[0].found.superseded : NULL;
}

static void add_recent(struct findings *recent, const struct finding_history *history,
		       const struct finding *finding, double age_s)
{
	struct finding *newer = findings_find(recent, finding);

	if (newer) {
		newer->cost_s += finding->cost_s;
		newer->culprits_cost_s += finding->culprits_cost_s;
	} else if (history->count == 1 || finding_history_confirms(history, finding)) {
		newer = ARRAY_APPEND(recent->items, recent->count);
		*newer = *finding;
		newer->age_s = age_s;
	}
}

static int current_first(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	if ((a->age_s > 0) != (b->age_s > 0))
		return ORDER(a->age_s, b->age_s);
	return findings_costliest_first(a, b);
}

struct findings finding_history_recent(const struct finding_history *history)
{
	const struct finding *last_resort = finding_history_last_resort(history);
	struct findings recent = { 0 };
	double age_s = 0;

	if (last_resort)
		add_recent(&recent, history, last_resort, 0);
	for (size_t age = 0; age < history->count; age++) {
		const struct examined_interval *interval = &history->intervals[age];

		for (size_t i = 0; i < interval->found.count; i++)
			add_recent(&recent, history, &interval->found.items[i], age_s);
		age_s += interval->elapsed_s;
	}
	ARRAY_SORT(recent.items, recent.count, current_first);
	return recent;
}
