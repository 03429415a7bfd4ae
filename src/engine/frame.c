// SPDX-License-Identifier: MIT
#include "engine/frame.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

static void push_suggestions(struct frame *frame, const struct interval *interval)
{
	findings_free(&frame->suggestions[FINDING_VOTERS - 1]);
	memmove(frame->suggestions + 1, frame->suggestions,
		(FINDING_VOTERS - 1) * sizeof(*frame->suggestions));
	frame->suggestions[0] = findings_examine(interval);
	frame->nr_suggestions = MIN(frame->nr_suggestions + 1, FINDING_VOTERS);
}

static void settle(struct frame *frame)
{
	const struct findings *voters[FINDING_VOTERS];

	for (size_t i = 0; i < FINDING_VOTERS; i++)
		voters[i] = &frame->suggestions[i];
	findings_free(&frame->findings);
	frame->findings = findings_settle(voters, frame->nr_suggestions);
}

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
	push_suggestions(frame, interval);
	settle(frame);
	if (!timeline_digest(frame->timeline, position))
		timeline_keep_digest(frame->timeline, position,
				     digest_make(interval, &frame->suggestions[0]));
	selection_apply(frame->selection, &frame->interval);
}

bool frame_step(struct frame *frame)
{
	size_t position = frame->position;
	struct interval interval;

	/* The first sound sample sets the timeline's origin. */
	timeline_sample(frame->timeline, position);
	do
		if (!timeline_next(frame->timeline, &position))
			return false;
	while (!timeline_interval(frame->timeline, position, &interval));
	frame->comparison = comparison_extend(frame->comparison, interval.first, interval.last);
	arrive(frame, position, &interval);
	return true;
}

static void recall_voters(struct frame *frame, size_t position)
{
	size_t voters[FINDING_VOTERS - 1], count = 0;

	while (count < ARRAY_SIZE(voters) && timeline_previous(frame->timeline, &position))
		voters[count++] = position;
	frame->nr_suggestions = 0;
	while (count--) {
		struct interval interval;

		if (!timeline_interval(frame->timeline, voters[count], &interval))
			continue;
		push_suggestions(frame, &interval);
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
	recall_voters(frame, position);
	drop_comparison(frame);
	frame->comparison = timeline_comparison(timeline, position);
	arrive(frame, position, &interval);
	return true;
}

void frame_free(struct frame *frame)
{
	for (size_t i = 0; i < FINDING_VOTERS; i++)
		findings_free(&frame->suggestions[i]);
	findings_free(&frame->findings);
	interval_free(&frame->interval);
	drop_comparison(frame);
}
