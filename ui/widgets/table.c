// SPDX-License-Identifier: MIT
#include "ui/widgets/table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/metrics/cpu_metrics.h"
#include "ui/status.h"
#include "ui/widgets/hotspots.h"
#include "ui/widgets/legend.h"

static const void *subject_of(const struct column *column, const void *row)
{
	return (const char *)row + column->offset;
}

static struct value column_value(const struct column *column, const void *row)
{
	return metric_value(column->metric, subject_of(column, row));
}

static bool is_offered(const struct column *column, const void *example)
{
	return !column->rank || !example || value_expected(column_value(column, example));
}

static int gather(struct table *table, const struct column *wanted, size_t count,
		  const void *example, int rank)
{
	table->count = 0;
	for (size_t i = 0; i < count && table->count < MAX_COLUMNS; i++)
		if (wanted[i].rank <= rank && is_offered(&wanted[i], example))
			table->columns[table->count++] = wanted[i];
	return table_width(table);
}

void table_choose(struct table *table, const struct column *wanted, size_t count,
		  const void *example, int width)
{
	int rank = 0;

	for (size_t i = 0; i < count; i++)
		rank = MAX(rank, wanted[i].rank);
	while (gather(table, wanted, count, example, rank) > width && rank)
		rank--;
	while (table->count && table_width(table) > width)
		table->count--;
}

static int width_of(const struct table *table, size_t first, size_t end)
{
	int width = 0;

	for (size_t i = first; i < end; i++)
		width += metric_width(table->columns[i].metric);
	return width;
}

int table_width(const struct table *table)
{
	return width_of(table, 0, table->count);
}

static void draw_group(struct pen pen, const char *name)
{
	const int rule = pen.room - 1 - (int)strlen(name) - 2;

	if (rule < 2) {
		pen_figure(&pen, STYLE_ACCENT, pen.room, name);
		return;
	}
	pen_take(&pen, 1);
	pen_repeat(&pen, STYLE_FAINT, L'─', rule / 2);
	pen_printf(&pen, STYLE_ACCENT, " %s ", name);
	pen_repeat(&pen, STYLE_FAINT, L'─', pen.room);
}

void table_draw_groups(const struct table *table, struct pen pen)
{
	for (size_t first = 0, end; first < table->count; first = end) {
		const char *group = table->columns[first].group;
		struct pen over;

		for (end = first + 1; end < table->count && table->columns[end].group == group;)
			end++;
		over = pen_take(&pen, width_of(table, first, end));
		if (group)
			draw_group(over, group);
	}
}

void table_draw_headings(const struct table *table, const struct scene *scene, struct pen *pen)
{
	for (size_t i = 0; i < table->count; i++) {
		const struct short_string heading = scene_heading(scene, table->columns[i].metric);
		const bool sorted = table->columns[i].metric == table->sort.metric;
		struct pen cell = pen_take(pen, metric_width(table->columns[i].metric));

		hotspot_add(cell, ACTION_SORT_BY, (int)i);
		legend_add_metric(table->columns[i].group, table->columns[i].metric);
		pen_take(&cell, cell.room - text_width(heading.text) - 1);
		pen_text(&cell, STYLE_ACCENT, !sorted ? " " : table->reversed ? "▲" : "▼");
		pen_text(&cell, STYLE_STRONG, heading.text);
	}
}

void table_draw_cell(const struct column *column, const struct scene *scene, struct pen *pen,
		     const void *row)
{
	const struct value value = column_value(column, row);
	enum style style = style_of_value(value);

	if (column->metric == &cpu_metrics[CPU_QUEUE] &&
	    style_of_cpus(subject_of(column, row)) != STYLE_CALM)
		style = style_of_cpus(subject_of(column, row));
	pen_figure(pen, style, metric_width(column->metric),
		   scene_format(scene, value, column->metric->unit).text);
}

void table_draw_row(const struct table *table, const struct scene *scene, struct pen *pen,
		    const void *row)
{
	for (size_t i = 0; i < table->count; i++)
		table_draw_cell(&table->columns[i], scene, pen, row);
}

/* What is missing goes last, whichever way round the rest is. */
static int row_order(const void *left, const void *right, void *context)
{
	const struct table *table = context;
	const char *a = *(const char *const *)left, *b = *(const char *const *)right;
	const int direction = table->reversed ? -1 : 1;
	struct value x, y;

	if (!table->sort.metric)
		return direction * ORDER(a, b);
	x = column_value(&table->sort, a);
	y = column_value(&table->sort, b);
	if (value_known(x) != value_known(y))
		return value_known(x) ? -1 : 1;
	if (value_known(x) && x.number != y.number)
		return direction * ORDER(y.number, x.number);
	return ORDER(a, b);
}

void table_sort(const struct table *table, const void **rows, size_t count)
{
	struct table order = *table;

	if (count > 1)
		qsort_r(rows, count, sizeof(*rows), row_order, &order);
}

/* Left of the first column lies the natural order, as -1. */
static void sort_by(struct table *table, int index)
{
	index = CLAMP(index, -1, (int)table->count - 1);
	table->sort = index < 0 ? (struct column){ 0 } : table->columns[index];
	table->reversed = false;
	if (index < 0)
		status_say("In numerical order");
	else
		status_say("Sorted by %s: %s", table->sort.metric->name, table->sort.metric->help);
}

bool table_act(struct table *table, struct request request)
{
	int current = (int)table->count - 1;

	while (current >= 0 && table->columns[current].metric != table->sort.metric)
		current--;
	if (request.action == ACTION_REVERSE ||
	    (request.action == ACTION_SORT_BY && request.argument == current))
		table->reversed = !table->reversed;
	else if (request.action == ACTION_SORT_BY)
		sort_by(table, request.argument);
	else if (request.action == ACTION_SORT_LEFT || request.action == ACTION_SORT_RIGHT)
		sort_by(table, current + (request.action == ACTION_SORT_LEFT ? -1 : 1));
	else
		return false;
	return true;
}
