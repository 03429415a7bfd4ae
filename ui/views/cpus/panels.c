// SPDX-License-Identifier: MIT
/* A panel for each CPU. The more room it gets, the more history, figures and tasks it holds. */
#include <math.h>

#include "model/metrics/cpu_metrics.h"
#include "ui/views/cpus/grid.h"
#include "ui/views/cpus/parts.h"
#include "ui/widgets/charts.h"
#include "ui/widgets/hotspots.h"

enum {
	LEAST_WIDTH = 26,
	LEAST_HEIGHT = 5,
	GOOD_HEIGHT = 7,
	LABEL_WIDTH = 6,
	FIGURE_WIDTH = 11
};

static const enum cpu_metric figures[] = {
	CPU_SWITCHES, CPU_MEAN_WAIT, CPU_GHZ,	      CPU_IPC,	       CPU_WAKEUPS, CPU_MIGRATIONS,
	CPU_USER,     CPU_SYSTEM,    CPU_SOFTIRQS,    CPU_STEAL,       CPU_IRQ,	    CPU_SOFTIRQ,
	CPU_IOWAIT,   CPU_NICE,	     CPU_LOCAL_SHARE, CPU_GOIDLE_SHARE
};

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

static void arrange(struct grid *grid, const struct scene *scene, struct area area)
{
	const int columns = best_columns(grid->count, area);

	(void)scene;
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
static struct pen draw_gauge(struct pen pen, const struct cpu_interval *cpu, enum cpu_metric metric)
{
	struct pen end = pen_take_right(&pen, LABEL_WIDTH);

	pen_label(&pen, STYLE_FAINT, LABEL_WIDTH, cpu_metrics[metric].heading);
	pen_figure(&end, STYLE_STRONG, LABEL_WIDTH, metric_format(&cpu_metrics[metric], cpu).text);
	return pen;
}

static void draw_load(const struct scene *scene, struct area *area, const struct cpu_interval *cpu,
		      int chart_height)
{
	struct history queue = { HISTORY_QUEUE, cpu->id, 1 };
	struct pen pen = draw_gauge(pen_top(area), cpu, CPU_BUSY);

	draw_busy_bar(&pen, pen.room, cpu);
	chart_history(scene, area_inset(area_take_top(area, chart_height), LABEL_WIDTH, 0),
		      (struct history){ HISTORY_BUSY, cpu->id, 100 });
	pen = draw_gauge(pen_top(area), cpu, CPU_QUEUE);
	queue.full = fmax(history_peak(scene, queue, pen.room), 1);
	chart_spark(scene, pen, queue);
}

static void draw_figures(const struct scene *scene, struct area *area,
			 const struct cpu_interval *cpu, int most_lines)
{
	const int per_line = MAX(area->width / (FIGURE_WIDTH + 3), 2);
	const int width = area->width / per_line;
	struct pen line = { 0 };
	int count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(figures) && count < per_line * most_lines; i++) {
		const struct metric *metric = &cpu_metrics[figures[i]];
		const struct value value = metric_value(metric, cpu);
		const struct short_string figure = scene_format(scene, value, metric->unit);
		const struct short_string heading = scene_heading(scene, metric);
		struct pen cell;

		if (!value_expected(metric_value(metric, &scene->summary.cpus)))
			continue;
		if (count++ % per_line == 0)
			line = pen_top(area);
		cell = pen_take(&line, width);
		pen_label(&cell, STYLE_FAINT,
			  width > FIGURE_WIDTH + 1 ? COLUMN_WIDTH : text_width(heading.text) + 1,
			  heading.text);
		pen_text(&cell, style_of_value(value), figure.text);
	}
}

static void draw_runners(const struct scene *scene, struct area area, int cpu)
{
	const struct runners runners = runners_on(scene->runners, cpu);

	area_take_top(&area, area.height > 3);
	for (size_t i = 0; i < runners.count && area.height; i++) {
		const struct placement *on = &runners.placements[i];
		const struct task *task = &scene->interval->tasks.tasks[on->task];
		struct pen pen = pen_top(&area);

		pen_figure(&pen, STYLE_PLAIN, LABEL_WIDTH,
			   format_value(runner_share(scene->interval, on), UNIT_PERCENT).text);
		pen_printf(&pen, task->kernel ? STYLE_FAINT : STYLE_PLAIN, " %s", task->comm);
		if (pen.room > COLUMN_WIDTH)
			pen_printf(&pen, STYLE_FAINT, " %d", task->tid);
	}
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
		       bool selected)
{
	struct area area = area_inset(panel, 2, 1);
	const int spare = area.height - 2;
	const bool has_history = scene_has_time(scene);
	struct pen pen;

	draw_frame(scene, panel, cpu->id, selected);
	draw_load(scene, &area, cpu, has_history && spare >= 4 ? MIN(spare / 4, 8) : 0);
	draw_figures(scene, &area, cpu, scene->interval->no_tasks ? spare : (spare + 1) / 2);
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

static void draw(const struct grid *grid, const struct scene *scene, struct area area)
{
	for (int i = 0; i < grid->count; i++) {
		const struct cell *cell = &grid->cells[i];
		const struct area panel = { area.x + cell->column * grid->cell_width,
					    area.y + (cell->line - grid->top) * grid->cell_height,
					    grid->cell_width, grid->cell_height };

		if (!grid_shows(grid, cell))
			continue;
		hotspot_add_area(panel, ACTION_SELECT, i);
		draw_panel(scene, panel, cell->cpu, i == grid->cursor);
	}
}

const struct cpu_layout panel_layout = { "panels", arrange, draw };
