// SPDX-License-Identifier: MIT
#include "model/compare/diff.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "model/metrics/summary.h"
#include "model/sample/domain_names.h"

/* Counts this small differ by a third from chance alone. */
#define FEW_EVENTS 30
/* A change weighs half its size at this many events, and all of it at many more. */
#define HALF_WEIGHT_EVENTS 200
/* One balance can add any amount of imbalance, so amounts go after counts of the same size. */
#define AMOUNT_WEIGHT 0.25

const char *const diff_verdict_names[NR_DIFF_VERDICTS] = {
	[DIFF_REAL] = "real",
	[DIFF_UNTESTED] = "untested",
	[DIFF_INCONCLUSIVE] = "inconclusive",
	[DIFF_NOISE] = "noise",
	[DIFF_FEW] = "few-events",
	[DIFF_SAME] = "same",
	[DIFF_UNAVAILABLE] = "unavailable",
};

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

static struct value counter_rate(const struct domain_interval *domain, int counter)
{
	const struct value total = metric_value(&domain_counters[counter], domain);

	return value_known(total) ? coverage_rate(&domain->coverage, total.number) : total;
}

static void add_rate(struct series *series, struct value rate, const struct interval *interval)
{
	const double elapsed_s = seconds(interval->elapsed_ns);

	if (value_known(rate))
		series_add(series, rate.number * elapsed_s, elapsed_s);
}

static struct level_series *find_series(const struct profile *profile,
					const struct domain_interval *level)
{
	for (size_t i = 0; i < profile->nr_levels; i++)
		if (domains_same_level(&profile->levels[i].level, level))
			return &profile->levels[i];
	return NULL;
}

void profile_add(struct profile *profile, const struct interval *interval)
{
	struct summary summary;

	profile->machine = *interval->machine;
	interval_add(&profile->window, interval);
	profile->window.machine = &profile->machine;
	summary_make(&summary, interval);
	for (int i = 0; i < NR_CPU_TALLIES; i++)
		add_rate(&profile->cpu_series[i], tally_rate(&summary.cpus.tallies[i]), interval);
	for (size_t i = 0; i < summary.nr_levels; i++) {
		const struct domain_interval *domain = &summary.levels[i].domain;
		struct level_series *level = find_series(profile, domain);

		if (!level)
			level = ARRAY_APPEND(profile->levels, profile->nr_levels);
		level->level = *domain;
		for (int k = 0; k < NR_DOMAIN_COUNTERS; k++)
			add_rate(&level->series[k], counter_rate(domain, k), interval);
	}
	summary_free(&summary);
}

void profile_free(struct profile *profile)
{
	interval_free(&profile->window);
	finding_log_free(&profile->findings);
	free(profile->levels);
}

/* One figure of one run. */
struct side {
	struct value rate;
	double events; /* how many lie behind it */
	struct estimate estimate;
};

static enum diff_verdict judge(const struct side *old, const struct side *new)
{
	struct significance test;

	if (!value_known(old->rate) || !value_known(new->rate))
		return DIFF_UNAVAILABLE;
	if (old->rate.number == new->rate.number)
		return DIFF_SAME;
	if (MAX(old->events, new->events) < FEW_EVENTS)
		return DIFF_FEW;
	if (!old->estimate.known || !new->estimate.known)
		return DIFF_UNTESTED;
	test = significance_test(old->estimate, new->estimate,
				 estimates_ratio(old->estimate, new->estimate), 1);
	if (test.differs)
		return DIFF_REAL;
	return test.has_ci95 && test.ci95[0] > 1 / DIFF_LARGE_FACTOR &&
			       test.ci95[1] < DIFF_LARGE_FACTOR
		       ? DIFF_NOISE
		       : DIFF_INCONCLUSIVE;
}

static struct diff_row *add_row(struct diff *diff, const struct metric *metric,
				const struct side *old, const struct side *new)
{
	struct diff_row *row = ARRAY_APPEND(diff->rows, diff->nr_rows);
	const double events = old->events + new->events;

	*row = (struct diff_row){ .scope = { "all" },
				  .name = metric->name,
				  .help = metric->help,
				  .old_per_s = old->rate,
				  .new_per_s = new->rate,
				  .change_pct = value_ratio(new->rate, old->rate),
				  .verdict = judge(old, new),
				  .serial = diff->nr_rows };
	row->change_pct.number = 100 * (row->change_pct.number - 1);
	if (row->verdict == DIFF_SAME)
		row->change_pct = value_of(0);
	else if (row->verdict != DIFF_UNAVAILABLE)
		row->weight = fabs(new->rate.number - old->rate.number) /
			      (new->rate.number + old->rate.number) * events /
			      (events + HALF_WEIGHT_EVENTS);
	return row;
}

static struct side cpu_side(const struct profile *profile, const struct summary *summary, int tally,
			    double scale)
{
	const struct tally *tallies = summary->cpus.tallies;
	const bool is_time = scale != 1 || tally == CPU_RQ_CPU_TIME || tally == CPU_RUN_DELAY;
	/* A spinner is busy for a long time in few timeslices, so each tick is evidence too. */
	const double ticks = seconds(tallies[tally].sum) * profile->machine.hz;

	return (struct side){ value_scale(tally_rate(&tallies[tally]), scale),
			      is_time ? ticks : (double)tallies[tally].sum,
			      series_estimate(&profile->cpu_series[tally]) };
}

static void add_cpu_rows(struct diff *diff, const struct summary *old, const struct summary *new)
{
	const bool only_dumps = diff->old->machine.raw_dumps && diff->new->machine.raw_dumps;

	for (int field = 0; field < NR_CPU_FIELDS; field++) {
		const struct side before = cpu_side(diff->old, old, field, 1);
		const struct side after = cpu_side(diff->new, new, field, 1);

		add_row(diff, &cpu_counters[field], &before, &after);
	}
	for (size_t i = 0; i < ARRAY_SIZE(loads) && !only_dumps; i++) {
		const struct metric *metric = &cpu_metrics[loads[i].metric];
		const struct side before =
			cpu_side(diff->old, old, metric->argument, loads[i].scale);
		const struct side after =
			cpu_side(diff->new, new, metric->argument, loads[i].scale);

		add_row(diff, metric, &before, &after)->name = loads[i].name;
	}
}

static struct side level_side(const struct profile *profile, const struct level *level, int counter)
{
	const int field = domain_counters[counter].argument;
	const uint64_t *block;
	struct side side = { .rate = value_missing(REASON_NO_LEVEL) };

	if (!level)
		return side;
	block = level->domain.counters + (field - field % NR_BALANCE_FIELDS);
	side.rate = counter_rate(&level->domain, counter);
	side.estimate = series_estimate(&find_series(profile, &level->domain)->series[counter]);
	side.events = value_or(metric_value(&domain_counters[counter], &level->domain), 0);
	if (field_is_amount(field))
		side.events = MIN(side.events,
				  (double)clamped_delta(block[LB_BALANCED], block[LB_COUNT]));
	return side;
}

static void add_level_rows(struct diff *diff, const struct level *old, const struct level *new)
{
	const struct domain_interval *named =
		new && (!old || domain_name_is_known(new->domain.name)) ? &new->domain
									: &old->domain;

	for (int k = 0; k < NR_DOMAIN_COUNTERS; k++) {
		const struct metric *counter = &domain_counters[k];
		const struct side before = level_side(diff->old, old, k);
		const struct side after = level_side(diff->new, new, k);
		struct diff_row *row;

		if (counter->unit != UNIT_COUNT ||
		    (old && !domain_has_counter(&old->domain, counter)) ||
		    (new && !domain_has_counter(&new->domain, counter)))
			continue;
		row = add_row(diff, counter, &before, &after);
		row->scope = domain_label(named);
		row->weight *= field_is_amount(counter->argument) ? AMOUNT_WEIGHT : 1;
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

static void add_levels(struct diff *diff, const struct summary *old, const struct summary *new)
{
	bool *matched = xcalloc(new->nr_levels, sizeof(*matched));

	for (size_t i = 0; i < old->nr_levels; i++) {
		size_t k = 0;

		while (k < new->nr_levels && (matched[k] || !levels_match(old, i, new, k)))
			k++;
		if (k < new->nr_levels)
			matched[k] = true;
		add_level_rows(diff, &old->levels[i], k < new->nr_levels ? &new->levels[k] : NULL);
	}
	for (size_t k = 0; k < new->nr_levels; k++)
		if (!matched[k])
			add_level_rows(diff, NULL, &new->levels[k]);
	free(matched);
}

static int largest_first(const void *left, const void *right)
{
	const struct diff_row *a = left, *b = right;

	if (a->verdict != b->verdict)
		return ORDER(a->verdict, b->verdict);
	return a->weight != b->weight ? ORDER(b->weight, a->weight) : ORDER(a->serial, b->serial);
}

void diff_make(struct diff *diff, const struct profile *old, const struct profile *new)
{
	struct summary before, after;

	*diff = (struct diff){ .old = old, .new = new };
	summary_make(&before, &old->window);
	summary_make(&after, &new->window);
	add_cpu_rows(diff, &before, &after);
	add_levels(diff, &before, &after);
	ARRAY_SORT(diff->rows, diff->nr_rows, largest_first);
	summary_free(&before);
	summary_free(&after);
}

void diff_free(struct diff *diff)
{
	free(diff->rows);
	*diff = (struct diff){ 0 };
}

bool diff_row_is_new(const struct diff_row *row)
{
	return value_or(row->old_per_s, 1) == 0 && value_or(row->new_per_s, 0) > 0;
}

struct short_string diff_row_change(const struct diff_row *row)
{
	const double pct = row->change_pct.number;
	struct short_string change = { "" };

	if (diff_row_is_new(row))
		TEXT_COPY(change.text, "new");
	else if (!value_known(row->change_pct))
		TEXT_COPY(change.text, "-");
	else if (row->new_per_s.number == 0 && pct < 0)
		TEXT_COPY(change.text, "gone");
	else if (pct >= 900)
		TEXT_APPEND(change.text, "x%s", format_number(pct / 100 + 1, UNIT_RATE).text);
	else
		TEXT_APPEND(change.text, "%+.*f%%", pct != 0 && (fabs(pct) < 9.95 || pct < -99),
			    pct);
	return change;
}
