// SPDX-License-Identifier: MIT
#include "ui/player/backfill.h"

#include "base/clock.h"

enum {
	SHORT_HISTORY = 8,
	LONGEST_HISTORY = 128,
	/* More than the strip has columns. */
	MOST_PROBES = 256
};

struct pass {
	struct timeline *timeline;
	uint64_t until_ns;
};

static bool lacks(const struct timeline *timeline, size_t position, bool digest)
{
	if (digest ? timeline_digest(timeline, position) != NULL
		   : timeline_preview(timeline, position) != NULL)
		return false;
	return timeline_may_have_interval(timeline, position);
}

/* Goes forwards, so that each sample is decoded once. These are all false if the time ran out. */
static bool fill_up_to(struct pass pass, size_t last, size_t count, bool digests)
{
	for (size_t position = (size_t)clamped_delta(count, last + 1); position <= last;
	     position++) {
		if (!lacks(pass.timeline, position, digests))
			continue;
		timeline_examine(pass.timeline, position, digests);
		if (monotonic_ns() >= pass.until_ns)
			return false;
	}
	return true;
}

static bool fill_history(struct pass pass, size_t cursor, size_t length)
{
	for (size_t reach = SHORT_HISTORY; reach <= length; reach *= 2)
		if (!fill_up_to(pass, cursor, reach, true))
			return false;
	return true;
}

static bool load_recorded(struct pass pass)
{
	while (timeline_load_previews(pass.timeline))
		if (monotonic_ns() >= pass.until_ns)
			return false;
	return true;
}

/* A probe takes in two intervals, which is enough to confirm a finding. */
static bool probe(struct pass pass)
{
	const struct timeline *timeline = pass.timeline;
	const size_t count = timeline->end - timeline->begin;
	size_t stride = 1;

	while (stride < count)
		stride *= 2;
	for (; stride > MAX(count / MOST_PROBES, 2); stride /= 2)
		for (size_t at = (timeline->begin / stride + 1) * stride;
		     at < timeline->end + stride; at += stride)
			if (!fill_up_to(pass, MIN(at, timeline->end - 1), 2, false))
				return false;
	return true;
}

static bool fill_rest(struct pass pass, struct backfill *backfill)
{
	for (backfill->next = MAX(backfill->next, pass.timeline->begin);
	     backfill->next < pass.timeline->end; backfill->next++)
		if (!fill_up_to(pass, backfill->next, 1, false))
			return false;
	return true;
}

bool backfill_run(struct backfill *backfill, struct timeline *timeline, size_t cursor,
		  uint64_t until_ns)
{
	const struct pass pass = { timeline, until_ns };

	return !(fill_history(pass, cursor, SHORT_HISTORY) && load_recorded(pass) && probe(pass) &&
		 fill_history(pass, cursor, LONGEST_HISTORY) && fill_rest(pass, backfill));
}

double backfill_progress(const struct backfill *backfill, const struct timeline *timeline)
{
	return (double)clamped_delta(timeline->begin, backfill->next) /
	       (double)(timeline->end - timeline->begin + 1);
}
