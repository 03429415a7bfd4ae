// SPDX-License-Identifier: MIT
#include "model/sample/compare_sample.h"

#include "base/util.h"

/* A count's times are read microseconds apart, so they need not agree exactly. */
#define FULL_COVERAGE_PCT 99.9
/* Any less of the time is no sample to scale up. */
#define LEAST_SAMPLED 0.01

void compare_count_add(struct compare_count *count, const struct perf_count *from,
		       const struct perf_count *to, size_t nr_pmus)
{
	struct perf_count sum = { 0 };

	/* Scaling each PMU by itself would count the time on the other cores twice. */
	for (size_t i = 0; i < nr_pmus; i++) {
		const struct perf_count change = perf_count_between(&from[i], &to[i]);

		sum.count += change.count;
		sum.running_ns += change.running_ns;
		sum.enabled_ns = MAX(sum.enabled_ns, change.enabled_ns);
	}
	count->raw.count += sum.count;
	count->raw.enabled_ns += sum.enabled_ns;
	count->raw.running_ns += MIN(sum.running_ns, sum.enabled_ns);
	count->scaled += (uint64_t)value_or(perf_count_scaled(&sum), (double)sum.count);
	count->scaled_ns += sum.running_ns ? sum.enabled_ns : 0;
}

struct value compare_count_coverage(const struct compare_count *count)
{
	if (count->raw.why)
		return value_missing(count->raw.why);
	if (count->raw.running_ns >= count->raw.enabled_ns)
		return value_of(100);
	return value_of(100 * (double)count->raw.running_ns / (double)count->raw.enabled_ns);
}

struct value compare_count_value(const struct compare_count *count)
{
	const struct value coverage = compare_count_coverage(count);
	const struct value scaled =
		value_estimate((double)count->scaled, coverage.number < FULL_COVERAGE_PCT);

	if (!value_known(coverage))
		return coverage;
	if (count->scaled_ns >= count->raw.enabled_ns)
		return scaled;
	if ((double)count->scaled_ns < LEAST_SAMPLED * (double)count->raw.enabled_ns)
		return value_missing(REASON_NOT_COUNTED);
	/* Time that no counter saw at all is taken to have been like the rest. */
	return value_scale(scaled, (double)count->raw.enabled_ns / (double)count->scaled_ns);
}
