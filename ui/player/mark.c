// SPDX-License-Identifier: MIT
#include "ui/player/mark.h"

#include <stdlib.h>

#include "base/clock.h"
#include "ui/status.h"

void mark_set(struct mark *mark, size_t position)
{
	range_free(&mark->range);
	free(mark->comparison);
	mark->comparison = NULL;
	mark->first = 0;
	mark->position = position;
}

void mark_free(struct mark *mark)
{
	mark_set(mark, 0);
	frame_free(&mark->adder);
}

static void add_interval(struct mark *mark)
{
	const struct interval *interval = &mark->adder.interval;

	range_add(&mark->range, &mark->adder);
	mark->comparison = comparison_extend(mark->comparison, interval->first, interval->last);
}

static void start_over(struct mark *mark, size_t first)
{
	mark_set(mark, mark->position);
	mark->first = first;
	frame_seek(&mark->adder, first);
	add_interval(mark);
}

/* Live history forgets its oldest samples, and a range must not have a hole in it. */
static void mind_the_history(struct mark *mark, size_t cursor)
{
	const size_t oldest = mark->adder.timeline->begin + 1;

	if (!mark->first || mark->adder.position >= cursor || mark->adder.position + 1 >= oldest)
		return;
	mark_set(mark, MIN(oldest, cursor));
	status_complain("The history has moved on meanwhile, and the mark with it");
}

bool mark_add_up(struct mark *mark, size_t cursor, uint64_t until_ns)
{
	size_t first, last;

	if (!mark->position)
		return false;
	mind_the_history(mark, cursor);
	first = MIN(mark->position, cursor);
	last = MAX(mark->position, cursor);
	if (first == mark->first && mark->adder.position > last &&
	    first <= mark->adder.timeline->begin)
		status_complain("The mark is older than the history, so the range cannot shrink");
	else if (first != mark->first || mark->adder.position > last)
		start_over(mark, first);
	mark->progress = 1;
	while (mark->adder.position < last && frame_step(&mark->adder)) {
		add_interval(mark);
		if (monotonic_ns() < until_ns)
			continue;
		mark->progress = (double)(mark->adder.position - first) / (double)(last - first);
		break;
	}
	return mark->progress < 1;
}
