// SPDX-License-Identifier: MIT
#include "model/sample/perf_count.h"

#include "base/util.h"

struct perf_count perf_count_between(const struct perf_count *from, const struct perf_count *to)
{
	return (struct perf_count){ clamped_delta(from->count, to->count),
				    clamped_delta(from->enabled_ns, to->enabled_ns),
				    clamped_delta(from->running_ns, to->running_ns),
				    to->why ? to->why : from->why };
}

struct value perf_scale_up(double count, double enabled, double running)
{
	/* This includes a task that slept throughout: both its times are 0. */
	if (running >= enabled)
		return value_of(count);
	if (running <= 0)
		return value_missing(REASON_NOT_COUNTED);
	return value_estimate(count * enabled / running, true);
}

struct value perf_count_scaled(const struct perf_count *count)
{
	if (count->why)
		return value_missing(count->why);
	return perf_scale_up((double)count->count, (double)count->enabled_ns,
			     (double)count->running_ns);
}

struct value perf_count_delta(const struct perf_count *from, const struct perf_count *to)
{
	const struct perf_count change = perf_count_between(from, to);

	if (!change.why && (to->count < from->count || to->enabled_ns < from->enabled_ns))
		return value_missing(REASON_RESET);
	return perf_count_scaled(&change);
}
