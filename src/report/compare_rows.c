// SPDX-License-Identifier: MIT
#include "report/compare_rows.h"

#include <math.h>

#include "base/text.h"

struct table {
	const struct comparison *comparison;
	struct compare_rows *rows;
	bool has_counter[MAX_COMPARE_COUNTERS];
};

static void add_figure(struct table *table, const struct metric *figure, bool even_if_missing)
{
	const struct comparison *comparison = table->comparison;
	struct compare_row *row = &table->rows->rows[table->rows->count];
	const int counter = compare_counter_of(figure);
	const bool by_name = counter >= 0 && compare_counter_is_chosen(counter);
	bool any_known = false;

	*row = (struct compare_row){ .heading = by_name ? figure->name : figure->heading,
				     .help = figure->help,
				     .unit = figure->unit,
				     .brief = figure->unit == UNIT_SECONDS &&
					      figure != &compare_elapsed,
				     .coverage_pct = 100 };
	for (int i = 0; i < comparison->nr_sides; i++) {
		const struct compare_side *side = &comparison->sides[i];

		row->values[i] = metric_value(figure, side);
		any_known |= value_known(row->values[i]);
		if (i != SIDE_A)
			row->changes[i] = comparison_change(comparison, i, figure);
		if (counter >= 0 && value_known(row->values[i])) {
			row->lower_bound[i] = side->lower_bound[counter];
			row->coverage_pct =
				MIN(row->coverage_pct, value_or(side->coverage_pct[counter], 100));
		}
	}
	table->rows->count += any_known || even_if_missing;
}

static void add_counter(struct table *table, int counter)
{
	if (!table->has_counter[counter])
		add_figure(table, &compare_counters[counter],
			   counter == COMPARE_CYCLES || compare_counter_is_chosen(counter));
	table->has_counter[counter] = true;
}

static void add_part(struct table *table, enum compare_part part)
{
	for (enum compare_metric i = 0; i < NR_COMPARE_METRICS; i++)
		if (compare_metric_part(i) == part)
			add_figure(table, &compare_metrics[i], false);
}

void compare_rows_make(struct compare_rows *rows, const struct comparison *comparison,
		       const struct verdict *verdict, bool every_counter)
{
	struct table table = { .comparison = comparison, .rows = rows };

	rows->count = 0;
	add_part(&table, PART_REQUEST);
	/* CPU-bound processes use a CPU each, and differ only in what they get done. */
	if (verdict->cpu_bound)
		add_part(&table, PART_PIPELINE);
	add_part(&table, PART_LOAD);
	add_counter(&table, COMPARE_TASK_CLOCK);
	add_figure(&table, &compare_elapsed, false);
	add_counter(&table, COMPARE_CYCLES);
	add_part(&table, PART_CLOCK);
	add_counter(&table, COMPARE_INSTRUCTIONS);
	if (!verdict->cpu_bound)
		add_part(&table, PART_PIPELINE);
	for (int i = 0; i < compare_nr_counters(); i++)
		if (!compare_counter_is_hardware(i) || compare_counter_is_shown(i))
			add_counter(&table, i);
	add_part(&table, PART_WAITS);
	if (!every_counter)
		return;
	for (int i = 0; i < compare_nr_counters(); i++)
		add_counter(&table, i);
	add_part(&table, PART_DETAIL);
}

bool compare_row_is_blank(const struct compare_row *row, int nr_sides)
{
	for (int i = 0; i < nr_sides; i++)
		if (row->values[i].why != row->values[SIDE_A].why ||
		    value_or(row->values[i], 0) != 0 || row->lower_bound[i])
			return false;
	return true;
}

struct short_string compare_row_cell(const struct compare_row *row, int side, bool precise)
{
	const struct value value = row->values[side];
	/* The mean of a small count needs its decimal, or 0.4 a run would read as none. */
	const bool is_fraction = row->unit == UNIT_COUNT && !value.estimate && value.number < 10 &&
				 value.number != floor(value.number);
	struct short_string cell;

	if (is_fraction)
		cell = format_value(value, UNIT_RATE);
	else
		cell = (precise && !row->brief ? format_precise : format_value)(value, row->unit);
	if (row->lower_bound[side] && cell.text[0] == '~')
		cell.text[0] = '>';
	return cell;
}

/* Of every counter, since a ratio's row does not show the coverage of those behind it. */
static double least_coverage_pct(const struct comparison *comparison, bool of_lower_bounds)
{
	double least_pct = 100;

	for (const struct compare_side *side = comparison->sides;
	     side < ARRAY_END(comparison->sides, comparison->nr_sides); side++)
		for (int i = 0; i < compare_nr_counters(); i++)
			if (value_known(side->counters[i]) &&
			    side->lower_bound[i] == of_lower_bounds)
				least_pct = MIN(least_pct, value_or(side->coverage_pct[i], 100));
	return least_pct;
}

static bool is_missing_for(const struct comparison *comparison, int counter, enum reason why)
{
	for (int i = 0; i < comparison->nr_sides; i++)
		if (comparison->sides[i].counters[counter].why == why)
			return true;
	return false;
}

/* A sentence for each reason, which names the first event that it applies to. */
static void explain_chosen(const struct comparison *comparison, struct sentence *legend)
{
	for (enum reason why = REASON_NONE + 1; why < NR_REASONS; why++) {
		const char *first = NULL;
		int count = 0;

		for (int i = 0; i < compare_nr_counters() && why != REASON_TOO_SHORT; i++)
			if (compare_counter_is_chosen(i) && is_missing_for(comparison, i, why) &&
			    !count++)
				first = compare_counters[i].name;
		if (count > 1)
			TEXT_APPEND(legend->text, "%s and %d more are missing: %s. ", first,
				    count - 1, reasons[why].sentence);
		else if (count)
			TEXT_APPEND(legend->text, "%s is missing: %s. ", first,
				    reasons[why].sentence);
	}
}

struct sentence compare_rows_legend(const struct comparison *comparison)
{
	const double scaled_pct = least_coverage_pct(comparison, false);
	const double seen_pct = least_coverage_pct(comparison, true);
	struct sentence legend = { "" };

	if (scaled_pct < WHOLE_COVERAGE_PCT)
		TEXT_APPEND(
			legend.text,
			"A figure after ~ is an estimate, counted for as little as %.0f%% of the time. ",
			scaled_pct);
	if (seen_pct < 100)
		TEXT_APPEND(
			legend.text,
			"A figure after > is a lower bound: tasks came and went unseen, and it covers as little as %.0f%% of the CPU time. ",
			seen_pct);
	if (comparison->any_exited && !comparison->shared_ns)
		TEXT_APPEND(legend.text, "Each side's figures are for its own elapsed time. ");
	else if (comparison->any_exited)
		TEXT_APPEND(
			legend.text,
			"Each side's figures are for its own elapsed time, and the changes for the %s before the first exit. ",
			format_number(seconds(comparison->shared_ns), UNIT_SECONDS).text);
	explain_chosen(comparison, &legend);
	return legend;
}
