// SPDX-License-Identifier: MIT
#include "model/diff/rows.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "model/command/command_usage.h"
#include "model/latency/latency_metrics.h"
#include "model/metrics/summary.h"
#include "model/sample/domain_names.h"

/* One balance can add any amount of imbalance, so amounts go after counts of the same size. */
#define AMOUNT_WEIGHT 0.25

/* What machines without schedstats have to compare, too. */
static const struct {
	const char *name;
	enum cpu_metric metric;
	double scale;
} loads[] = {
	{ "busy_s", CPU_BUSY, 1e-9 },	       { "wait_s", CPU_QUEUE, 1e-9 },
	{ "switches", CPU_SWITCHES, 1 },       { "migrations", CPU_MIGRATIONS, 1 },
	{ "sched_softirqs", CPU_SOFTIRQS, 1 },
};

/* The runs of one side, each with the sums over its CPUs. */
struct runs {
	const struct profile *profiles;
	struct summary *summaries;
	size_t count;
};

static void add_row(struct diff *diff, enum diff_table_id id, struct diff_row row)
{
	row.table = id;
	if (!row.heading)
		row.heading = row.name;
	*ARRAY_APPEND(diff->tables[id].rows, diff->tables[id].count) = row;
}

/* Adds one run's rate, which varied over its intervals as @over_time did. */
static void add_run(struct diff_figure *figure, const struct profile *run, struct value rate,
		    double events, const struct series *over_time)
{
	diff_figure_add(figure, rate, value_scale(rate, seconds(run->window.elapsed_ns)), events);
	if (over_time)
		figure->over_time = series_estimate(over_time);
}

static struct diff_figure cpu_figure(const struct runs *runs, int id, double scale)
{
	const bool is_time = scale != 1 || id == CPU_RQ_CPU_TIME || id == CPU_RUN_DELAY;
	struct diff_figure figure = { .is_count = !is_time };

	for (size_t i = 0; i < runs->count; i++) {
		const struct profile *run = &runs->profiles[i];
		const struct tally *tally = &runs->summaries[i].cpus.tallies[id];
		/* A spinner is busy for a long time in few timeslices, so each tick is evidence
		 * too. */
		const double ticks = seconds(tally->sum) * run->machine.hz;

		add_run(&figure, run, value_scale(tally_rate(tally), scale),
			is_time ? ticks : (double)tally->sum, &run->cpu_series[id]);
	}
	return figure;
}

static void add_cpu_row(struct diff *diff, const struct runs *old, const struct runs *new,
			struct diff_row row, int id, double scale)
{
	TEXT_COPY(row.scope.text, "all");
	row.weight = 1;
	row.old = cpu_figure(old, id, scale);
	row.new = cpu_figure(new, id, scale);
	add_row(diff, DIFF_COUNTERS, row);
}

static void add_cpu_rows(struct diff *diff, const struct runs *old, const struct runs *new)
{
	const bool only_dumps = diff->old->machine.raw_dumps && diff->new->machine.raw_dumps;

	for (int field = 0; field < NR_CPU_FIELDS; field++)
		add_cpu_row(diff, old, new,
			    (struct diff_row){ .name = cpu_counters[field].name,
					       .help = cpu_counters[field].help },
			    field, 1);
	for (size_t i = 0; i < ARRAY_SIZE(loads) && !only_dumps; i++) {
		const struct metric *metric = &cpu_metrics[loads[i].metric];

		add_cpu_row(diff, old, new,
			    (struct diff_row){ .name = loads[i].name, .help = metric->help },
			    metric->argument, loads[i].scale);
	}
}

static double level_events(const struct domain_interval *domain, int counter)
{
	const int field = domain_counters[counter].argument;
	const uint64_t *block = domain->counters + (field - field % NR_BALANCE_FIELDS);
	const double total = value_or(metric_value(&domain_counters[counter], domain), 0);

	return field_is_amount(field)
		       ? fmin(total, (double)clamped_delta(block[LB_BALANCED], block[LB_COUNT]))
		       : total;
}

/* @like is the level in the side's first run, or NULL if that has none. */
static struct diff_figure level_figure(const struct runs *runs, const struct level *like,
				       int counter)
{
	struct diff_figure figure = { .is_count = true };

	for (size_t i = 0; i < runs->count; i++) {
		const struct profile *run = &runs->profiles[i];
		const struct level *level =
			like ? summary_level(&runs->summaries[i], &like->domain) : NULL;

		if (level)
			add_run(&figure, run, profile_level_rate(&level->domain, counter),
				level_events(&level->domain, counter),
				&profile_level(run, &level->domain)->series[counter]);
		else
			add_run(&figure, run, value_missing(REASON_NO_LEVEL), 0, NULL);
	}
	return figure;
}

static void add_level_rows(struct diff *diff, const struct runs *old_runs, const struct level *old,
			   const struct runs *new_runs, const struct level *new)
{
	const struct domain_interval *named =
		new && (!old || domain_name_is_known(new->domain.name)) ? &new->domain
									: &old->domain;

	for (int k = 0; k < NR_DOMAIN_COUNTERS; k++) {
		const struct metric *counter = &domain_counters[k];

		if (counter->unit != UNIT_COUNT ||
		    (old && !domain_has_counter(&old->domain, counter)) ||
		    (new && !domain_has_counter(&new->domain, counter)))
			continue;
		add_row(diff, DIFF_COUNTERS,
			(struct diff_row){
				.scope = domain_label(named),
				.name = counter->name,
				.help = counter->help,
				.weight = field_is_amount(counter->argument) ? AMOUNT_WEIGHT : 1,
				.old = level_figure(old_runs, old, k),
				.new = level_figure(new_runs, new, k) });
	}
}

/* PKG was called DIE before Linux 6.7. */
static const char *modern_name(const struct domain_interval *domain)
{
	return strcmp(domain->name, "DIE") ? domain->name : "PKG";
}

/* By name where both have one; else by place if they have as many levels, or by size if not. */
static bool levels_match(const struct summary *old, size_t i, const struct summary *new, size_t k)
{
	const struct domain_interval *a = &old->levels[i].domain, *b = &new->levels[k].domain;

	if (domain_name_is_known(a->name) && domain_name_is_known(b->name))
		return !strcmp(modern_name(a), modern_name(b)) && a->rank == b->rank;
	if (old->nr_levels == new->nr_levels)
		return i == k;
	return cpumask_count(a->span) == cpumask_count(b->span);
}

static void add_levels(struct diff *diff, const struct runs *old_runs, const struct runs *new_runs)
{
	const struct summary *old = old_runs->summaries, *new = new_runs->summaries;
	bool *matched = xcalloc(new->nr_levels, sizeof(*matched));

	for (size_t i = 0; i < old->nr_levels; i++) {
		size_t k = 0;

		while (k < new->nr_levels && (matched[k] || !levels_match(old, i, new, k)))
			k++;
		if (k < new->nr_levels)
			matched[k] = true;
		add_level_rows(diff, old_runs, &old->levels[i], new_runs,
			       k < new->nr_levels ? &new->levels[k] : NULL);
	}
	for (size_t k = 0; k < new->nr_levels; k++)
		if (!matched[k])
			add_level_rows(diff, old_runs, NULL, new_runs, &new->levels[k]);
	free(matched);
}

/* The children that a lower bound leaves out may be all of the difference. */
static struct value comparable_figure(const struct command_usage *usage, enum command_metric metric)
{
	return metric != COMMAND_ELAPSED && usage->to->run_is_lower_bound
		       ? value_missing(REASON_LOWER_BOUND)
		       : usage->figures[metric];
}

/* Fails unless every run holds the whole of a command. */
static bool command_figure(const struct runs *runs, enum command_metric metric,
			   struct diff_figure *figure)
{
	struct command_usage usage;

	for (size_t i = 0; i < runs->count; i++) {
		struct value total;

		if (!command_usage_make(&usage, &runs->profiles[i].window) ||
		    usage.from->elapsed_ns || !usage.to->ended)
			return false;
		total = comparable_figure(&usage, metric);
		diff_figure_add(figure, value_ratio(total, usage.figures[COMMAND_ELAPSED]), total,
				INFINITY);
	}
	return true;
}

static void add_command_rows(struct diff *diff, const struct runs *old, const struct runs *new)
{
	for (enum command_metric metric = COMMAND_ELAPSED; metric <= COMMAND_WAIT; metric++) {
		struct diff_row row = { .scope = { "command" },
					.name = command_metrics[metric].name,
					.heading = command_metrics[metric].heading,
					.help = command_metrics[metric].help };

		if (command_figure(old, metric, &row.old) && command_figure(new, metric, &row.new))
			add_row(diff, DIFF_COMMAND, row);
	}
}

static bool any_timed_waits(const struct runs *runs)
{
	for (size_t i = 0; i < runs->count; i++)
		if (!latency_why_missing(&runs->profiles[i].window))
			return true;
	return false;
}

/* Each run has its own percentile, as their histograms added up would not show the noise. */
static struct diff_figure wait_figure(const struct runs *runs, enum latency_metric metric)
{
	struct diff_figure figure = { 0 };

	for (size_t i = 0; i < runs->count; i++) {
		const struct interval *window = &runs->profiles[i].window;
		struct latency latency = latency_of_machine(window);
		const struct wait_summary waits = latency_summarize(&latency);

		diff_figure_add(&figure, value_missing(REASON_UNSUPPORTED),
				latency_value(window, &waits, metric), (double)waits.count);
		latency_free(&latency);
	}
	return figure;
}

/* A percentile is the middle of a bucket, so runs can agree to the digit and still be off. */
static void add_wait_rows(struct diff *diff, const struct runs *old, const struct runs *new)
{
	if (!any_timed_waits(old) && !any_timed_waits(new))
		return;
	for (enum latency_metric metric = LATENCY_P50; metric <= LATENCY_MAX; metric++)
		add_row(diff, DIFF_WAITS,
			(struct diff_row){
				.scope = { "waits" },
				.name = latency_metrics[metric].name,
				.heading = latency_metrics[metric].heading,
				.help = latency_metrics[metric].help,
				.rounding = metric == LATENCY_MAX ? 0 : 1.0 / BUCKETS_PER_DOUBLING,
				.old = wait_figure(old, metric),
				.new = wait_figure(new, metric) });
}

static struct runs runs_make(const struct profile *profiles, size_t count)
{
	const struct runs runs = { profiles, xcalloc(count, sizeof(*runs.summaries)), count };

	for (size_t i = 0; i < count; i++)
		summary_make(&runs.summaries[i], &profiles[i].window);
	return runs;
}

static void runs_free(const struct runs *runs)
{
	for (size_t i = 0; i < runs->count; i++)
		summary_free(&runs->summaries[i]);
	free(runs->summaries);
}

void diff_add_rows(struct diff *diff)
{
	const struct runs old = runs_make(diff->old, diff->nr_old),
			  new = runs_make(diff->new, diff->nr_new);

	add_command_rows(diff, &old, &new);
	add_wait_rows(diff, &old, &new);
	add_cpu_rows(diff, &old, &new);
	add_levels(diff, &old, &new);
	runs_free(&old);
	runs_free(&new);
}
