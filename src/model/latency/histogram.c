// SPDX-License-Identifier: MIT
#include "model/latency/histogram.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/util.h"

/* Searches for the bucket from position @at on, adding it if need be. Returns its position. */
static size_t add_to_bucket(struct histogram *histogram, struct bucket_count waits, size_t at)
{
	while (at < histogram->nr_buckets && histogram->buckets[at].bucket < waits.bucket)
		at++;
	if (at == histogram->nr_buckets || histogram->buckets[at].bucket != waits.bucket) {
		(void)ARRAY_APPEND(histogram->buckets, histogram->nr_buckets);
		memmove(&histogram->buckets[at + 1], &histogram->buckets[at],
			(histogram->nr_buckets - 1 - at) * sizeof(*histogram->buckets));
		histogram->buckets[at] = (struct bucket_count){ waits.bucket, 0 };
	}
	histogram->buckets[at].count += waits.count;
	histogram->count += waits.count;
	return at;
}

void histogram_add(struct histogram *histogram, struct bucket_count waits, uint64_t sum_ns,
		   uint64_t max_ns)
{
	if (!waits.count)
		return;
	add_to_bucket(histogram, waits, 0);
	histogram->sum_ns += sum_ns;
	histogram->max_ns = MAX(histogram->max_ns, max_ns);
}

void histogram_merge(struct histogram *total, const struct histogram *part)
{
	for (size_t i = 0, at = 0; i < part->nr_buckets; i++)
		at = add_to_bucket(total, part->buckets[i], at);
	total->sum_ns += part->sum_ns;
	total->max_ns = MAX(total->max_ns, part->max_ns);
}

void histogram_free(struct histogram *histogram)
{
	free(histogram->buckets);
	*histogram = (struct histogram){ 0 };
}

uint64_t histogram_percentile_ns(const struct histogram *histogram, double fraction)
{
	const uint64_t rank = round_to_u64(ceil(fraction * (double)histogram->count));
	uint64_t reached = 0;

	for (size_t i = 0; i < histogram->nr_buckets && rank < histogram->count; i++) {
		const uint32_t bucket = histogram->buckets[i].bucket;

		reached += histogram->buckets[i].count;
		if (reached >= rank)
			return MIN((bucket_start_ns(bucket) + bucket_start_ns(bucket + 1)) / 2,
				   histogram->max_ns);
	}
	return histogram->max_ns;
}

uint64_t histogram_count_in_doubling(const struct histogram *histogram, int step)
{
	const uint32_t first = bucket_of(doubling_start_ns(step));
	const uint32_t end =
		step + 1 < NR_DOUBLINGS ? bucket_of(doubling_start_ns(step + 1)) : NR_BUCKETS;
	uint64_t count = 0;

	for (size_t i = 0; i < histogram->nr_buckets; i++)
		if (histogram->buckets[i].bucket >= first && histogram->buckets[i].bucket < end)
			count += histogram->buckets[i].count;
	return count;
}
