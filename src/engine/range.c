// SPDX-License-Identifier: MIT
#include "engine/range.h"

void range_add(struct range *range, const struct frame *frame)
{
	double from_s;

	if (!range->window.last)
		range->start_s = timeline_time_s(frame->timeline, frame->interval.first);
	from_s = range->start_s + seconds(range->window.elapsed_ns);
	interval_add(&range->window, &frame->interval);
	finding_log_add(&range->findings, &frame->history, &frame->interval, from_s);
}

void range_free(struct range *range)
{
	interval_free(&range->window);
	finding_log_free(&range->findings);
}
