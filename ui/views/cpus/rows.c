// SPDX-License-Identifier: MIT
/* A row for each CPU, in as many blocks side by side as it takes and there is room for. */
#include <math.h>

#include "model/metrics/cpu_metrics.h"
#include "ui/views/cpus/grid.h"
#include "ui/views/cpus/parts.h"
#include "ui/widgets/charts.h"
#include "ui/widgets/hotspots.h"

enum {
	LEAST_BLOCK = 38,
	ID_WIDTH = 5,
	GAP = 2,
	RUNNER_WIDTH = 20,
	HISTORY_WIDTH = 20
};

#define COLUMN(metric, rank)                        \
	{                                           \
		&cpu_metrics[metric], rank, 0, NULL \
	}

static const struct column columns[] = {
	COLUMN(CPU_BUSY, 0),	     COLUMN(CPU_QUEUE, 0),	   COLUMN(CPU_MEAN_WAIT, 1),
	COLUMN(CPU_SWITCHES, 2),     COLUMN(CPU_MIGRATIONS, 3),	   COLUMN(CPU_WAKEUPS, 4),
	COLUMN(CPU_SOFTIRQS, 7),     COLUMN(CPU_GHZ, 6),	   COLUMN(CPU_IPC, 5),
	COLUMN(CPU_USER, 8),	     COLUMN(CPU_SYSTEM, 8),	   COLUMN(CPU_IRQ, 10),
	COLUMN(CPU_SOFTIRQ, 10),     COLUMN(CPU_IOWAIT, 11),	   COLUMN(CPU_STEAL, 9),
	COLUMN(CPU_LOCAL_SHARE, 12), COLUMN(CPU_GOIDLE_SHARE, 13),
};

/* How a block's width is shared out around the figures. */
struct widths {
	int bar, history, runner;
};

static struct widths widths_of(const struct scene *scene, int block)
{
	return (struct widths){ CLAMP(block / 8, 8, 20),
				block >= 140 && scene->timeline ? HISTORY_WIDTH : 0,
				block >= 72 && !scene->interval->no_tasks ? RUNNER_WIDTH : 0 };
}

void cpu_rows_choose_columns(struct table *table, const struct scene *scene, int block)
{
	const struct widths widths = widths_of(scene, block);

	table_choose(table, columns, ARRAY_SIZE(columns), &scene->summary.cpus,
		     block - ID_WIDTH - widths.bar - widths.history - widths.runner - GAP);
}

static void arrange(struct grid *grid, const struct scene *scene, struct area area)
{
	const int needed = divide_up(grid->count, MAX(area.height - 1, 1));
	const int blocks = needed <= (area.width + GAP) / LEAST_BLOCK ? needed : 1;

	grid->page = MAX(area.height - 1, 0);
	grid->nr_lines = divide_up(grid->count, blocks);
	grid->cell_width = (area.width + GAP) / blocks;
	cpu_rows_choose_columns(&grid->table, scene, grid->cell_width - GAP);
	for (int i = 0; i < grid->count; i++) {
		grid->cells[i].line = i % grid->nr_lines;
		grid->cells[i].column = i / grid->nr_lines;
	}
}

static struct pen pen_in_block(const struct grid *grid, struct area area, int block, int row)
{
	struct pen line = pen_on_row(area, row);

	pen_take(&line, block * grid->cell_width);
	return pen_take(&line, grid->cell_width - GAP);
}

static void draw_headings(const struct grid *grid, const struct scene *scene, struct pen pen)
{
	const struct widths widths = widths_of(scene, pen.room);
	struct pen history;

	pen_label(&pen, STYLE_STRONG, ID_WIDTH + widths.bar, " CPU");
	table_draw_headings(&grid->table, scene, &pen);
	pen_take(&pen, GAP);
	history = pen_take(&pen, widths.history);
	pen_printf(&history, STYLE_STRONG, "busy 0-100%%, %s",
		   history_span(scene, widths.history - GAP).text);
	pen_text(&pen, STYLE_STRONG, widths.runner ? "longest runner" : "");
}

static void draw_row(const struct grid *grid, const struct scene *scene, struct pen pen,
		     const struct cpu_interval *cpu)
{
	const struct widths widths = widths_of(scene, pen.room);

	pen_printf(&pen, STYLE_PLAIN, "%*d ", ID_WIDTH - 1, cpu->id);
	draw_busy_bar(&pen, widths.bar, cpu);
	table_draw_row(&grid->table, scene, &pen, cpu);
	pen_take(&pen, GAP);
	if (widths.history) {
		chart_spark(scene, pen_take(&pen, widths.history - GAP),
			    (struct history){ HISTORY_BUSY, cpu->id, 100 });
		pen_take(&pen, GAP);
	}
	if (widths.runner)
		draw_top_runner(scene, &pen, cpu->id);
}

static void draw(const struct grid *grid, const struct scene *scene, struct area area)
{
	for (int i = 0; i < grid->count; i++) {
		const struct cell *cell = &grid->cells[i];
		struct pen pen = pen_in_block(grid, area, cell->column, 1 + cell->line - grid->top);

		if (!cell->line)
			draw_headings(grid, scene, pen_in_block(grid, area, cell->column, 0));
		if (!grid_shows(grid, cell))
			continue;
		hotspot_add(pen, ACTION_SELECT, i);
		draw_row(grid, scene, pen, cell->cpu);
		if (i == grid->cursor)
			pen_select(pen_take(&pen, ID_WIDTH - 1));
	}
}

const struct cpu_layout row_layout = { "rows", arrange, draw };
