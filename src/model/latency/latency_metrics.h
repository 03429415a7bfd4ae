/* SPDX-License-Identifier: MIT */
/* The figures of the waits of anything: a thread, a process, a group, a CPU or the machine. */
#ifndef SCHEDTOP_MODEL_LATENCY_LATENCY_METRICS_H
#define SCHEDTOP_MODEL_LATENCY_LATENCY_METRICS_H

#include "model/interval/interval.h"
#include "model/metrics/metric.h"

enum latency_metric {
	LATENCY_COUNT,
	LATENCY_SUM,
	LATENCY_P50,
	LATENCY_P99,
	LATENCY_P999,
	LATENCY_MAX,
	NR_LATENCY_METRICS
};

struct latency_subject {
	const struct interval *interval;
	struct wait_summary summary;
};

extern const struct metric latency_metrics[NR_LATENCY_METRICS];

/* For the formulas of other tables, whose subjects hold a summary. */
struct value latency_value(const struct interval *interval, const struct wait_summary *summary,
			   enum latency_metric metric);
/* Why the interval has no timed waits, or REASON_NONE. */
enum reason latency_why_missing(const struct interval *interval);
/* A culprit's part of all that was blamed, in percent. */
struct value culprit_share(const struct wait_summary *summary, const struct culprit *culprit);

/* The waits on one CPU, which are never NULL; and on all that are shown, which the caller frees. */
const struct histogram *latency_of_cpu(const struct interval *interval, int cpu);
struct latency latency_of_machine(const struct interval *interval);

#endif
