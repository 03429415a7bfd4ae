// SPDX-License-Identifier: MIT
#include "engine/cursor.h"

#include <stdlib.h>

#include "base/memory.h"

static void drop_comparison(struct cursor *cursor)
{
	free(cursor->comparison);
	cursor->comparison = NULL;
}

/* Takes over @interval. Findings are about the whole machine, whatever is selected. */
static void arrive(struct cursor *cursor, size_t position, const struct interval *interval)
{
	interval_free(&cursor->interval);
	cursor->interval = *interval;
	cursor->position = position;
	finding_history_push(&cursor->history, interval);
	findings_free(&cursor->findings);
	cursor->findings = finding_history_recent(&cursor->history);
	timeline_keep_digest(cursor->timeline, position, interval,
			     &cursor->history.intervals[0].found);
	selection_apply(cursor->selection, &cursor->interval);
}

bool cursor_step(struct cursor *cursor)
{
	size_t position = cursor->position;
	struct interval interval;

	/* The first readable sample is time 0 of the timeline. */
	timeline_sample(cursor->timeline, position);
	do
		if (!timeline_next(cursor->timeline, &position))
			return false;
	while (!timeline_interval(cursor->timeline, position, &interval));
	cursor->comparison = comparison_extend(cursor->comparison, interval.first, interval.last);
	arrive(cursor, position, &interval);
	return true;
}

static void recall_history(struct cursor *cursor, size_t position)
{
	size_t earlier[FINDING_HISTORY - 1], count = 0;

	while (count < ARRAY_SIZE(earlier) && timeline_previous(cursor->timeline, &position))
		earlier[count++] = position;
	finding_history_free(&cursor->history);
	while (count--) {
		struct interval interval;

		if (!timeline_interval(cursor->timeline, earlier[count], &interval))
			continue;
		finding_history_push(&cursor->history, &interval);
		interval_free(&interval);
	}
}

bool cursor_seek(struct cursor *cursor, size_t position)
{
	struct timeline *timeline = cursor->timeline;
	struct interval interval;

	if (!cursor->position && !cursor_step(cursor))
		return false;
	position = CLAMP(position, timeline->begin, timeline->end - 1);
	if (position == cursor->position ||
	    (position == cursor->position + 1 && cursor_step(cursor)))
		return true;
	if (!timeline_sample(timeline, position))
		timeline_previous(timeline, &position);
	while (!timeline_interval(timeline, position, &interval))
		if (!timeline_next(timeline, &position))
			return false;
	recall_history(cursor, position);
	drop_comparison(cursor);
	cursor->comparison = timeline_comparison(timeline, position);
	arrive(cursor, position, &interval);
	return true;
}

void cursor_free(struct cursor *cursor)
{
	finding_history_free(&cursor->history);
	findings_free(&cursor->findings);
	interval_free(&cursor->interval);
	drop_comparison(cursor);
}

void range_add(struct range *range, const struct cursor *cursor)
{
	double from_s;

	if (!range->window.last)
		range->start_s = timeline_time_s(cursor->timeline, cursor->interval.first);
	from_s = range->start_s + seconds(range->window.elapsed_ns);
	interval_add(&range->window, &cursor->interval);
	finding_log_add(&range->findings, &cursor->history, &cursor->interval, from_s);
}

void range_free(struct range *range)
{
	interval_free(&range->window);
	finding_log_free(&range->findings);
}
