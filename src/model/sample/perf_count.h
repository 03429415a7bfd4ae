/* SPDX-License-Identifier: MIT */
/* A perf counter as the kernel reports it: the count so far, and how long it has been counting. */
#ifndef SCHEDTOP_MODEL_SAMPLE_PERF_COUNT_H
#define SCHEDTOP_MODEL_SAMPLE_PERF_COUNT_H

#include <stdint.h>

#include "model/value.h"

struct perf_count {
	uint64_t count;
	uint64_t enabled_ns;
	uint64_t running_ns; /* less than enabled_ns if the hardware was shared */
	enum reason why;
};

struct perf_count perf_count_between(const struct perf_count *from, const struct perf_count *to);
/*
 * The count, scaled up as an estimate if the event ran for only part of its enabled time. It is
 * never scaled down. The two times may be in any one unit.
 */
struct value perf_scale_up(double count, double enabled, double running);
struct value perf_count_scaled(const struct perf_count *count);
/* The scaled change between two readings, or REASON_RESET if the counter went back. */
struct value perf_count_delta(const struct perf_count *from, const struct perf_count *to);

/* A counter that some machines lack. */
struct optional {
	uint64_t value;
	bool present;
};

#endif
