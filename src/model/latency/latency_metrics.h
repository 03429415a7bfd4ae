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

/* The rows of a table of these metrics. The formula is given the enum latency_metric. */
#define LATENCY_METRICS(formula)                                                               \
	{ "count", "waits",	  UNIT_COUNT,                                                  \
	  formula, LATENCY_COUNT, "waits for a CPU, after a wakeup, a fork or a preemption" }, \
		{ "sum_s", "in all",	UNIT_SECONDS,                                          \
		  formula, LATENCY_SUM, "the time of all those waits" },                       \
		{ "p50_s", "p50",	UNIT_SECONDS,                                          \
		  formula, LATENCY_P50, "half of the waits were no longer than this" },        \
		{ "p99_s", "p99",	UNIT_SECONDS,                                          \
		  formula, LATENCY_P99, "99% of the waits were no longer than this" },         \
		{ "p999_s", "p99.9",	  UNIT_SECONDS,                                        \
		  formula,  LATENCY_P999, "99.9% of the waits were no longer than this" },     \
	{                                                                                      \
		"max_s", "max", UNIT_SECONDS, formula, LATENCY_MAX, "the longest wait"         \
	}

extern const struct metric latency_metrics[NR_LATENCY_METRICS];
/* The same with a struct task_row as the subject. */
extern const struct metric task_latency_metrics[NR_LATENCY_METRICS];

/* For the formulas of other tables, whose subjects hold a summary. */
struct value latency_value(const struct interval *interval, const struct wait_summary *summary,
			   enum latency_metric metric);
/*
 * A mean wait from the polls counts waits that have not ended yet, so it can exceed the longest
 * timed wait. The mean of the timed waits is then returned in its place.
 */
struct value latency_mean(struct value polled_s, const struct wait_summary *summary);
/* Why the interval has no timed waits, or REASON_NONE. */
enum reason latency_why_missing(const struct interval *interval);
/* A culprit's part of all that was blamed, in percent. */
struct value culprit_share(const struct wait_summary *summary, const struct culprit *culprit);

/* Never NULL. */
const struct histogram *latency_of_cpu(const struct interval *interval, int cpu);
/* The waits on all the CPUs that are shown. The caller frees it. */
struct latency latency_of_machine(const struct interval *interval);

#endif
