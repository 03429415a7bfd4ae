// SPDX-License-Identifier: MIT
#include "model/sample/perf_count.h"

#include "base/util.h"

struct value perf_count_delta(const struct perf_count *from, const struct perf_count *to)
{
	const uint64_t enabled = clamped_delta(from->enabled_ns, to->enabled_ns);
	const uint64_t running = clamped_delta(from->running_ns, to->running_ns);
	const double count = (double)clamped_delta(from->count, to->count);

	if (to->why || from->why)
		return value_missing(to->why ? to->why : from->why);
	if (to->count < from->count || to->enabled_ns < from->enabled_ns)
		return value_missing(REASON_RESET);
	/* Also a task that slept throughout, whose times stand still. */
	if (running >= enabled)
		return value_of(count);
	if (!running)
		return value_missing(REASON_NOT_COUNTED);
	return value_estimate(count * (double)enabled / (double)running, true);
}
