// SPDX-License-Identifier: MIT
#include "report/compare_rows.h"

#include "base/text.h"

enum row_kind {
	ROW_COUNTER,
	ROW_METRIC,
	ROW_ELAPSED
};

struct row_plan {
	enum row_kind kind;
	int which;
};

static const struct row_plan time_rows[] = {
	{ ROW_METRIC, COMPARE_CPUS_UTILIZED },
	{ ROW_COUNTER, COMPARE_TASK_CLOCK },
	{ ROW_ELAPSED, 0 },
	{ ROW_COUNTER, COMPARE_CYCLES },
	{ ROW_METRIC, COMPARE_GHZ },
	{ ROW_COUNTER, COMPARE_INSTRUCTIONS },
};

static const struct row_plan scheduling_rows[] = {
	{ ROW_COUNTER, COMPARE_FAULTS },     { ROW_COUNTER, COMPARE_SWITCHES },
	{ ROW_COUNTER, COMPARE_VOLUNTARY },  { ROW_COUNTER, COMPARE_FORCED },
	{ ROW_COUNTER, COMPARE_MIGRATIONS }, { ROW_COUNTER, COMPARE_WAIT },
};

static struct compare_row metric_row(const struct comparison *comparison,
				     const struct metric *metric, struct change change)
{
	return (struct compare_row){ metric->heading,
				     metric->unit,
				     { metric_value(metric, &comparison->sides[SIDE_A]),
				       metric_value(metric, &comparison->sides[SIDE_B]) },
				     { false },
				     change,
				     100 };
}

static struct compare_row counter_row(const struct comparison *comparison,
				      enum compare_counter counter)
{
	struct compare_row row = metric_row(comparison, &compare_counters[counter],
					    comparison_counter_change(comparison, counter));

	for (int side = 0; side < NR_SIDES; side++) {
		row.lower_bound[side] = comparison->sides[side].lower_bound[counter];
		if (value_known(row.values[side]))
			row.coverage_pct =
				MIN(row.coverage_pct,
				    value_or(comparison->sides[side].coverage_pct[counter], 100));
	}
	return row;
}

/* Running processes are watched for the same time, so there is nothing to compare. */
static struct compare_row elapsed_row(const struct comparison *comparison)
{
	struct compare_row row = { .heading = "elapsed",
				   .unit = UNIT_SECONDS,
				   .values = { comparison->sides[SIDE_A].elapsed_s,
					       comparison->sides[SIDE_B].elapsed_s },
				   .coverage_pct = 100 };

	row.change.ratio = value_ratio(row.values[SIDE_B], row.values[SIDE_A]);
	if (comparison->kind != COMPARISON_LIVE && value_known(row.change.ratio))
		row.change.finding = CHANGE_UNTESTED;
	return row;
}

static void add(struct compare_rows *rows, const struct comparison *comparison,
		struct row_plan plan)
{
	struct compare_row *row = &rows->rows[rows->count];

	if (plan.kind == ROW_ELAPSED)
		*row = elapsed_row(comparison);
	else if (plan.kind == ROW_COUNTER)
		*row = counter_row(comparison, (enum compare_counter)plan.which);
	else
		*row = metric_row(
			comparison, &compare_metrics[plan.which],
			comparison_metric_change(comparison, (enum compare_metric)plan.which));
	rows->count += value_known(row->values[SIDE_A]) || value_known(row->values[SIDE_B]) ||
		       (plan.kind == ROW_COUNTER && plan.which == COMPARE_CYCLES);
}

static void add_run(struct compare_rows *rows, const struct comparison *comparison,
		    enum row_kind kind, int first, int last)
{
	for (int which = first; which <= last; which++)
		add(rows, comparison, (struct row_plan){ kind, which });
}

void compare_rows_make(struct compare_rows *rows, const struct comparison *comparison,
		       const struct verdict *verdict, bool every_counter)
{
	rows->count = 0;
	/* Two CPU-bound processes use a CPU each, and differ only in what they get done. */
	if (verdict->cpu_bound)
		add_run(rows, comparison, ROW_METRIC, COMPARE_IPC, COMPARE_CACHE_MISS_PCT);
	for (size_t i = 0; i < ARRAY_SIZE(time_rows); i++)
		add(rows, comparison, time_rows[i]);
	if (!verdict->cpu_bound)
		add_run(rows, comparison, ROW_METRIC, COMPARE_IPC, COMPARE_CACHE_MISS_PCT);
	for (size_t i = 0; i < ARRAY_SIZE(scheduling_rows); i++)
		add(rows, comparison, scheduling_rows[i]);
	if (!every_counter)
		return;
	add_run(rows, comparison, ROW_COUNTER, COMPARE_FRONTEND_STALLS, COMPARE_RECOVERY_SLOTS);
	add_run(rows, comparison, ROW_METRIC, COMPARE_FAULT_RATE, COMPARE_WAIT_PCT);
}

struct short_string compare_row_cell(const struct compare_row *row, int side, bool precise)
{
	struct short_string cell =
		(precise ? format_precise : format_value)(row->values[side], row->unit);

	if (row->lower_bound[side] && cell.text[0] == '~')
		cell.text[0] = '>';
	return cell;
}

/* Of every counter, since a ratio's row does not show the coverage of those behind it. */
static double least_coverage_pct(const struct comparison *comparison, bool of_lower_bounds)
{
	double least_pct = 100;

	for (const struct compare_side *side = comparison->sides;
	     side < comparison->sides + NR_SIDES; side++)
		for (int i = 0; i < NR_COMPARE_COUNTERS; i++)
			if (value_known(side->counters[i]) &&
			    side->lower_bound[i] == of_lower_bounds)
				least_pct = MIN(least_pct, value_or(side->coverage_pct[i], 100));
	return least_pct;
}

struct sentence compare_rows_legend(const struct comparison *comparison)
{
	const double scaled_pct = least_coverage_pct(comparison, false);
	const double seen_pct = least_coverage_pct(comparison, true);
	struct sentence legend = { "" };

	if (scaled_pct < WHOLE_COVERAGE_PCT)
		TEXT_APPEND(legend.text,
			    "~ is an estimate, counted for as little as %.0f%% of the time. ",
			    scaled_pct);
	if (seen_pct < 100)
		TEXT_APPEND(
			legend.text,
			"> is a lower bound: tasks came and went unseen, and it covers as little as %.0f%% of the CPU time. ",
			seen_pct);
	if (comparison->sides[SIDE_A].exited || comparison->sides[SIDE_B].exited)
		TEXT_APPEND(
			legend.text,
			"Each side's figures are for its own elapsed time, and the changes for the %s before the first exit.",
			format_number(seconds(comparison->shared_ns), UNIT_SECONDS).text);
	return legend;
}
