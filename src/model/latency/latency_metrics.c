// SPDX-License-Identifier: MIT
#include "model/latency/latency_metrics.h"

#include "base/memory.h"
#include "model/metrics/task_rows.h"

enum reason latency_why_missing(const struct interval *interval)
{
	const enum reason why = tally_total(&interval->tallies[TALLY_TIMED_WAITS]).why;

	return why == REASON_NEEDS_LATENCY ? REASON_NEEDS_BPF : why;
}

struct value latency_value(const struct interval *interval, const struct wait_summary *summary,
			   enum latency_metric metric)
{
	const bool incomplete =
		summary->partial || interval->tallies[TALLY_TIMED_WAITS].coverage.estimate;
	const enum reason why = latency_why_missing(interval);
	const uint64_t times_ns[NR_LATENCY_METRICS] = {
		[LATENCY_SUM] = summary->sum_ns, [LATENCY_P50] = summary->p50_ns,
		[LATENCY_P99] = summary->p99_ns, [LATENCY_P999] = summary->p999_ns,
		[LATENCY_MAX] = summary->max_ns,
	};

	if (why)
		return value_missing(why);
	if (metric == LATENCY_COUNT)
		return value_estimate((double)summary->count, incomplete);
	if (metric != LATENCY_SUM && !summary->count)
		return value_missing(REASON_NO_EVENTS);
	return value_estimate(seconds(times_ns[metric]), incomplete);
}

struct value latency_mean(struct value polled_s, const struct wait_summary *summary)
{
	if (!summary->count || value_or(polled_s, 0) <= seconds(summary->max_ns))
		return polled_s;
	return value_estimate(seconds(summary->sum_ns) / (double)summary->count, true);
}

static struct value figure(const void *subject, int metric)
{
	const struct latency_subject *waits = subject;

	return latency_value(waits->interval, &waits->summary, (enum latency_metric)metric);
}

const struct metric latency_metrics[NR_LATENCY_METRICS] = { LATENCY_METRICS(figure) };

static struct value figure_of_task(const void *subject, int metric)
{
	const struct task_row *row = subject;

	return latency_value(row->interval, &row->waits, (enum latency_metric)metric);
}

const struct metric task_latency_metrics[NR_LATENCY_METRICS] = { LATENCY_METRICS(figure_of_task) };

struct value culprit_share(const struct wait_summary *summary, const struct culprit *culprit)
{
	return value_ratio(value_estimate(100 * (double)culprit->wait_ns, summary->blame_estimate),
			   value_of((double)summary->blamed_ns));
}

const struct histogram *latency_of_cpu(const struct interval *interval, int cpu)
{
	static const struct histogram empty;
	const struct cpu_latency *found =
		ARRAY_FIND(&cpu, interval->latency.cpus, interval->latency.nr_cpus, order_by_int);

	return found ? &found->waits : &empty;
}

struct latency latency_of_machine(const struct interval *interval)
{
	struct latency total = { 0 };

	for (size_t i = 0; i < interval->nr_cpus; i++)
		histogram_merge(&total.waits, latency_of_cpu(interval, interval->cpus[i].id));
	return total;
}
