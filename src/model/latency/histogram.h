/* SPDX-License-Identifier: MIT */
/*
 * How many waits fell in each bucket of buckets.h, with their exact sum and maximum. Histograms add
 * up over time, threads and CPUs. Only the buckets in use are kept. Zero-initialise one.
 */
#ifndef SCHEDTOP_MODEL_LATENCY_HISTOGRAM_H
#define SCHEDTOP_MODEL_LATENCY_HISTOGRAM_H

#include <stdbool.h>
#include <stddef.h>

#include "model/latency/buckets.h"

struct bucket_count {
	uint32_t bucket;
	uint64_t count;
};

struct histogram {
	struct bucket_count *buckets; /* ascending */
	size_t nr_buckets;
	uint64_t count;
	uint64_t sum_ns;
	uint64_t max_ns;
	bool partial; /* some waits may be missing; only latency_mark() sets it */
};

/* Adds waits that share a bucket, given their sum and the longest of them. */
void histogram_add(struct histogram *histogram, struct bucket_count waits, uint64_t sum_ns,
		   uint64_t max_ns);
void histogram_merge(struct histogram *total, const struct histogram *part);
void histogram_free(struct histogram *histogram);

/* The percentile, such as the p99 for 0.99, to within 6.25%. 0 if the histogram is empty. */
uint64_t histogram_percentile_ns(const struct histogram *histogram, double fraction);

/*
 * The coarser scale on which histograms are shown, as by runqlat. Step 0 is for waits under 1 us,
 * step N for those under 2^N us, and the last step has no upper end.
 */
enum {
	NR_DOUBLINGS = 26
};

uint64_t histogram_count_in_doubling(const struct histogram *histogram, int step);
static inline uint64_t doubling_start_ns(int step)
{
	return step ? UINT64_C(1000) << (step - 1) : 0;
}

#endif
