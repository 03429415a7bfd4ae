// SPDX-License-Identifier: MIT
#include "ui/player/backfill.h"

#include "base/clock.h"

enum {
	LONGEST_HISTORY = 120,
	/* The strip cannot show more, so a long recording costs no more than one of this length. */
	MOST_PROBES = 2048
};

/* Goes forwards, so that each sample is decoded once. False if the time ran out. */
static bool fill_up_to(struct timeline *timeline, size_t last, size_t count, uint64_t until_ns)
{
	for (size_t position = (size_t)clamped_delta(count, last + 1); position <= last;
	     position++) {
		if (!timeline_lacks_digest(timeline, position))
			continue;
		timeline_make_digest(timeline, position);
		if (monotonic_ns() >= until_ns)
			return false;
	}
	return true;
}

bool backfill_digests(struct timeline *timeline, size_t cursor, uint64_t until_ns)
{
	const size_t count = timeline->end - timeline->begin;
	const size_t finest = MAX(count / MOST_PROBES, 2);
	size_t stride = 1;

	for (size_t reach = 8; reach < 2 * (size_t)LONGEST_HISTORY; reach *= 2)
		if (!fill_up_to(timeline, cursor, reach, until_ns))
			return true;
	while (stride < count)
		stride *= 2;
	/* A probe takes in enough intervals to say whether a finding held there. */
	for (; stride >= finest; stride /= 2)
		for (size_t at = (timeline->begin / stride + 1) * stride;
		     at < timeline->end + stride; at += stride)
			if (!fill_up_to(timeline, MIN(at, timeline->end - 1), FINDING_VOTERS,
					until_ns))
				return true;
	return false;
}
