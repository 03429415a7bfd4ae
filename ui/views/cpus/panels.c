// SPDX-License-Identifier: MIT
/* A panel for each CPU. The more room it gets, the more history, figures and tasks it holds. */
#include <math.h>

#include "base/text.h"
#include "model/metrics/cpu_metrics.h"
#include "model/metrics/task_metrics.h"
#include "report/phrases.h"
#include "ui/views/cpus/grid.h"
#include "ui/views/cpus/parts.h"
#include "ui/widgets/charts.h"
#include "ui/widgets/hotspots.h"
#include "ui/widgets/legend.h"

enum {
	LEAST_WIDTH = 26,
	LEAST_HEIGHT = 4,
	GOOD_HEIGHT = 7,
	LABEL_WIDTH = 6,
	HEADING_WIDTH = 10,
	FIGURE_WIDTH = 18,
	WAITING_WIDTH = 14
};
/* Smaller shares of the machine's time, or of a task's, are left to the detail. */
#define LEAST_PERCENT 1

static const enum cpu_metric figures[] = { CPU_MEAN_WAIT, CPU_SWITCHES, CPU_USER,	CPU_SYSTEM,
					   CPU_STEAL,	  CPU_IRQ,	CPU_SOFTIRQ,	CPU_IPC,
					   CPU_GHZ,	  CPU_WAKEUPS,	CPU_MIGRATIONS, CPU_IOWAIT,
					   CPU_NICE };

/* The number of columns that makes the panels largest in their tighter dimension, with few gaps. */
static int best_columns(int count, struct area area)
{
	const int most = CLAMP(area.width / LEAST_WIDTH, 1, count);
	double best_size = 0;
	int best = most;

	for (int columns = 1; columns <= most; columns++) {
		const int height = area.height / divide_up(count, columns);
		const double filled = (double)count / (columns * divide_up(count, columns));
		const double size = filled * fmin((double)area.width / columns / LEAST_WIDTH,
						  (double)height / GOOD_HEIGHT);

		if (height >= LEAST_HEIGHT && size > best_size) {
			best_size = size;
			best = columns;
		}
	}
	return best;
}

static bool has_caption(const struct scene *scene, struct area area)
{
	return scene_has_time(scene) && area.height > LEAST_HEIGHT;
}

static void arrange(struct grid *grid, const struct scene *scene, struct area area)
{
	int columns;

	area_take_top(&area, has_caption(scene, area));
	columns = best_columns(grid->count, area);
	grid->nr_lines = divide_up(grid->count, columns);
	grid->cell_width = area.width / columns;
	grid->cell_height = MAX(area.height / grid->nr_lines, LEAST_HEIGHT);
	grid->page = area.width < LEAST_WIDTH ? 0 : area.height / grid->cell_height;
	for (int i = 0; i < grid->count; i++) {
		grid->cells[i].line = i / columns;
		grid->cells[i].column = i % columns;
	}
}

static void draw_place(const struct scene *scene, struct pen pen, int id)
{
	const struct topology *topology = scene->interval->last->topology;
	const struct topology_cpu *cpu = topology_cpu(topology, id);
	char place[32] = "";

	if (cpumask_has(&topology->isolated, id))
		snprintf(place, sizeof(place), " isolated ");
	else if (cpu && cpu->node >= 0 && topology_count_nodes(topology) > 1)
		snprintf(place, sizeof(place), " node %d ", cpu->node);
	pen_figure(&pen, STYLE_FAINT, pen.room, place);
}

static void draw_edge(struct pen pen, enum style style, const wchar_t parts[3])
{
	pen_repeat(&pen, style, parts[0], 1);
	pen_repeat(&pen, style, parts[1], pen.room - 1);
	pen_repeat(&pen, style, parts[2], 1);
}

static void draw_frame(const struct scene *scene, struct area area, int id, bool selected)
{
	const wchar_t *parts = selected ? L"┏━┓┃ ┃┗━┛" : L"╭─╮│ │╰─╯";
	const enum style style = selected ? STYLE_ACCENT : STYLE_FAINT;
	struct pen title = pen_on_row(area_inset(area, 1, 0), 0);

	for (int row = 0; row < area.height; row++)
		draw_edge(pen_on_row(area, row), style,
			  parts + (!row			   ? 0
				   : row + 1 < area.height ? 3
							   : 6));
	pen_printf(&title, STYLE_STRONG, " CPU %d ", id);
	draw_place(scene, title, id);
}

/* Draws the metric's name and value at the two ends, and gives what lies between. */
static struct pen draw_gauge(const struct scene *scene, struct pen pen,
			     const struct cpu_interval *cpu, const struct metric *metric)
{
	struct pen end = pen_take_right(&pen, LABEL_WIDTH);

	legend_add_metric(NULL, metric);
	pen_label(&pen, STYLE_FAINT, LABEL_WIDTH, metric->heading);
	pen_figure(&end, STYLE_STRONG, LABEL_WIDTH, scene_format_metric(scene, metric, cpu).text);
	return pen;
}

static void draw_chart(const struct scene *scene, struct area area, struct history history)
{
	struct pen top = pen_on_row(area, 0), bottom = pen_on_row(area, area.height - 1);
	const enum unit unit = history.kind == HISTORY_BUSY ? UNIT_PERCENT : UNIT_RATIO;

	if (area.height > 1) {
		pen_figure(&top, STYLE_FAINT, LABEL_WIDTH - 1,
			   format_number(history.full, unit).text);
		pen_figure(&bottom, STYLE_FAINT, LABEL_WIDTH - 1, "0");
	}
	chart_history(scene, area_inset(area, LABEL_WIDTH, 0), history);
}

static void draw_load(const struct scene *scene, struct area *area, const struct cpu_interval *cpu,
		      double longest_queue)
{
	const int spare = scene_has_time(scene) ? area->height - 2 : 0;
	const struct history queue = { HISTORY_QUEUE, cpu->id, longest_queue };
	struct pen pen = draw_gauge(scene, pen_top(area), cpu, &cpu_metrics[CPU_BUSY]);

	draw_busy_bar(&pen, pen.room, cpu);
	draw_chart(scene, area_take_top(area, spare >= 6 ? spare / 4 + 1 : 0),
		   (struct history){ HISTORY_BUSY, cpu->id, 100 });
	pen = draw_gauge(scene, pen_top(area), cpu, &cpu_metrics[CPU_QUEUE]);
	if (spare >= 16)
		draw_chart(scene, area_take_top(area, spare / 5), queue);
	else
		chart_spark(scene, pen, queue);
}

/* Decided for the machine, so that every panel has the same figures in the same places. */
static bool is_worth_showing(const struct scene *scene, const struct metric *metric)
{
	const struct value value = metric_value(metric, &scene->summary.cpus);

	if (metric->unit != UNIT_PERCENT)
		return value_expected(value);
	for (size_t i = 0; i < scene->interval->nr_cpus; i++)
		if (value_or(metric_value(metric, &scene->interval->cpus[i]), 0) >= LEAST_PERCENT)
			return true;
	return false;
}

static void draw_figures(const struct scene *scene, struct area *area,
			 const struct cpu_interval *cpu, int most_lines)
{
	const int per_line = MAX((area->width + 2) / FIGURE_WIDTH, 1);
	struct pen line = { 0 };
	int count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(figures) && count < per_line * most_lines; i++) {
		const struct metric *metric = &cpu_metrics[figures[i]];
		struct pen cell;

		if (!is_worth_showing(scene, metric))
			continue;
		if (count++ % per_line == 0)
			line = pen_top(area);
		cell = pen_take(&line, (area->width + 2) / per_line);
		legend_add_metric(NULL, metric);
		pen_label(&cell, STYLE_FAINT, HEADING_WIDTH, scene_heading(scene, metric).text);
		pen_text(&cell, style_of_value(metric_value(metric, cpu)),
			 scene_format_metric(scene, metric, cpu).text);
	}
}

static void draw_runner(const struct scene *scene, struct pen pen, const struct placement *on)
{
	const struct task_row row = { .task = scene->interval->tasks.tasks[on->task],
				      .interval = scene->interval,
				      .nr_threads = 1 };
	const struct metric *waiting = &task_metrics[TASK_WAITING];

	pen_figure(&pen, STYLE_PLAIN, LABEL_WIDTH - 1,
		   scene_format(scene, runner_share(scene->interval, on), UNIT_PERCENT).text);
	if (pen.room >= 2 * WAITING_WIDTH &&
	    value_or(metric_value(waiting, &row), 0) >= LEAST_PERCENT) {
		struct pen end = pen_take_right(&pen, WAITING_WIDTH);

		pen_printf(&end, STYLE_FAINT, " %s", waiting->heading);
		pen_figure(&end, STYLE_PLAIN, end.room,
			   scene_format_metric(scene, waiting, &row).text);
	}
	pen_printf(&pen, row.task.kernel ? STYLE_FAINT : STYLE_PLAIN, " %s", row.task.comm);
	if (pen.room > COLUMN_WIDTH && row.task.tid)
		pen_printf(&pen, STYLE_FAINT, " %d", row.task.tid);
}

static void draw_runners(const struct scene *scene, struct area area, int cpu)
{
	const struct runners runners = runners_on(scene->runners, cpu);

	area_take_top(&area, area.height > 5);
	for (size_t i = 0; i < runners.count && area.height; i++)
		draw_runner(scene, pen_top(&area), &runners.placements[i]);
}

static void draw_runner_on_edge(const struct scene *scene, struct pen pen, int cpu)
{
	pen_text(&pen, STYLE_PLAIN, " ");
	pen.room--;
	draw_top_runner(scene, &pen, cpu);
	pen.room++;
	pen_text(&pen, STYLE_PLAIN, " ");
}

static void draw_panel(const struct scene *scene, struct area panel, const struct cpu_interval *cpu,
		       double longest_queue)
{
	struct area area = area_inset(panel, 2, 1);
	struct pen pen;

	draw_load(scene, &area, cpu, longest_queue);
	draw_figures(scene, &area, cpu,
		     scene->interval->no_tasks ? area.height : (area.height + 2) / 3);
	if (area.height > 1) {
		draw_runners(scene, area, cpu->id);
		return;
	}
	if (area.height) {
		pen = pen_bottom(&area);
		draw_top_runner(scene, &pen, cpu->id);
	} else if (runners_on(scene->runners, cpu->id).count) {
		draw_runner_on_edge(scene, pen_on_row(area_inset(panel, 1, 0), panel.height - 1),
				    cpu->id);
	}
}

/* All panels share one scale, so that they can be compared by eye. */
static double longest_queue(const struct grid *grid, const struct scene *scene, int columns)
{
	double longest = 1;

	for (int i = 0; i < grid->count; i++)
		longest = fmax(longest, history_peak(scene,
						     (struct history){ HISTORY_QUEUE,
								       grid->cells[i].cpu->id, 0 },
						     columns));
	return longest;
}

static void draw_caption(const struct scene *scene, struct pen pen, int columns, double longest)
{
	struct sentence scale = { "" };
	struct pen end;

	TEXT_APPEND(scale.text, "charts: last %s, queue 0 to %s", history_span(scene, columns).text,
		    format_number(longest, UNIT_RATIO).text);
	end = pen_take_right(&pen, text_width(scale.text));
	pen_text(&end, STYLE_FAINT, scale.text);
	pen_text(&pen, STYLE_STRONG, "EACH CPU");
}

static void draw(const struct grid *grid, const struct scene *scene, struct area area)
{
	const int columns = grid->cell_width - 4 - 2 * LABEL_WIDTH;
	const double longest = longest_queue(grid, scene, columns);

	if (has_caption(scene, area))
		draw_caption(scene, pen_top(&area), columns, longest);
	for (int i = 0; i < grid->count; i++) {
		const struct cell *cell = &grid->cells[i];
		const struct area panel = { area.x + cell->column * grid->cell_width,
					    area.y + (cell->line - grid->top) * grid->cell_height,
					    grid->cell_width, grid->cell_height };

		if (!grid_shows(grid, cell))
			continue;
		hotspot_add_area(panel, ACTION_SELECT, i);
		draw_frame(scene, panel, cell->cpu->id, i == grid->cursor);
		draw_panel(scene, panel, cell->cpu, longest);
	}
}

const struct cpu_layout panel_layout = { "panels", arrange, draw };
