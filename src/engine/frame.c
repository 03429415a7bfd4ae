// SPDX-License-Identifier: MIT
#include "engine/frame.h"

#include <stdlib.h>

#include "base/memory.h"

static void drop_comparison(struct frame *frame)
{
	free(frame->comparison);
	frame->comparison = NULL;
}

/* Takes over @interval. Findings are about the whole machine, whatever is selected. */
static void arrive(struct frame *frame, size_t position, const struct interval *interval)
{
	interval_free(&frame->interval);
	frame->interval = *interval;
	frame->position = position;
	finding_history_push(&frame->history, interval);
	findings_free(&frame->findings);
	frame->findings = finding_history_recent(&frame->history);
	timeline_keep_digest(frame->timeline, position, interval,
			     &frame->history.intervals[0].found);
	selection_apply(frame->selection, &frame->interval);
}

bool frame_step(struct frame *frame)
{
	size_t position = frame->position;
	struct interval interval;

	/* The first readable sample sets the timeline's origin. */
	timeline_sample(frame->timeline, position);
	do
		if (!timeline_next(frame->timeline, &position))
			return false;
	while (!timeline_interval(frame->timeline, position, &interval));
	frame->comparison = comparison_extend(frame->comparison, interval.first, interval.last);
	arrive(frame, position, &interval);
	return true;
}

static void recall_history(struct frame *frame, size_t position)
{
	size_t earlier[FINDING_HISTORY - 1], count = 0;

	while (count < ARRAY_SIZE(earlier) && timeline_previous(frame->timeline, &position))
		earlier[count++] = position;
	finding_history_free(&frame->history);
	while (count--) {
		struct interval interval;

		if (!timeline_interval(frame->timeline, earlier[count], &interval))
			continue;
		finding_history_push(&frame->history, &interval);
		interval_free(&interval);
	}
}

bool frame_seek(struct frame *frame, size_t position)
{
	struct timeline *timeline = frame->timeline;
	struct interval interval;

	if (!frame->position && !frame_step(frame))
		return false;
	position = CLAMP(position, timeline->begin, timeline->end - 1);
	if (position == frame->position || (position == frame->position + 1 && frame_step(frame)))
		return true;
	if (!timeline_sample(timeline, position))
		timeline_previous(timeline, &position);
	while (!timeline_interval(timeline, position, &interval))
		if (!timeline_next(timeline, &position))
			return false;
	recall_history(frame, position);
	drop_comparison(frame);
	frame->comparison = timeline_comparison(timeline, position);
	arrive(frame, position, &interval);
	return true;
}

void frame_free(struct frame *frame)
{
	finding_history_free(&frame->history);
	findings_free(&frame->findings);
	interval_free(&frame->interval);
	drop_comparison(frame);
}
