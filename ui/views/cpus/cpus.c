// SPDX-License-Identifier: MIT
/* The CPUs, in the richest layout that shows them all. The cursor follows the worst until moved. */
#include <limits.h>
#include <stdlib.h>

#include "base/memory.h"
#include "model/metrics/cpu_metrics.h"
#include "ui/status.h"
#include "ui/views/cpus/grid.h"
#include "ui/views/cpus/overview.h"
#include "ui/views/cpus/parts.h"
#include "ui/views/view.h"
#include "ui/widgets/list.h"

enum {
	AUTOMATIC = -1,
	NO_CPU = -1
};

static const struct cpu_layout *const layouts[] = { &panel_layout, &row_layout, &map_layout };

static struct grid grid;
static int chosen_layout = AUTOMATIC, shown_layout;
static int chosen_cpu = NO_CPU;

static void fill_grid(const struct interval *interval)
{
	const void **order = xcalloc(interval->nr_cpus, sizeof(*order));

	for (size_t i = 0; i < interval->nr_cpus; i++)
		order[i] = &interval->cpus[i];
	table_sort(&grid.table, order, interval->nr_cpus);
	grid.count = (int)interval->nr_cpus;
	grid.cells = xreallocarray(grid.cells, interval->nr_cpus, sizeof(*grid.cells));
	for (int i = 0; i < grid.count; i++)
		grid.cells[i].cpu = order[i];
	free((void *)order);
}

/* Unless every CPU has a panel, the last line names the worst CPU. */
static struct area arrange(const struct scene *scene, struct area area, int layout)
{
	layouts[layout]->arrange(&grid, scene, area);
	if (area.height < 4 || (layouts[layout] == &panel_layout && grid.nr_lines <= grid.page))
		return area;
	area.height--;
	layouts[layout]->arrange(&grid, scene, area);
	return area;
}

static struct area choose_layout(const struct scene *scene, struct area area)
{
	for (shown_layout = MAX(chosen_layout, 0);; shown_layout++) {
		const struct area used = arrange(scene, area, shown_layout);

		if (shown_layout + 1 == ARRAY_SIZE(layouts) || grid.nr_lines <= grid.page ||
		    (shown_layout == chosen_layout && grid.page))
			return used;
	}
}

static bool all_fit(const struct scene *scene, struct area area, int overview, int layout)
{
	area_take_top(&area, overview);
	arrange(scene, area, layout);
	return grid.nr_lines <= grid.page;
}

/* The overview shrinks to keep the richest layout, and goes if even a heat map would not fit. */
static int share_height(const struct scene *scene, struct area area)
{
	const int most = overview_height(scene, area);

	for (int layout = MAX(chosen_layout, 0); layout < (int)ARRAY_SIZE(layouts); layout++) {
		for (int height = most; height >= LEAST_OVERVIEW; height--)
			if (all_fit(scene, area, height, layout))
				return height;
		if (layout == chosen_layout)
			break;
	}
	return 0;
}

/* Among CPUs that are all fine, the worst changes at random, and the cursor would keep jumping. */
static void place_cursor(const struct cpu_interval *worst)
{
	const bool troubled = worst && style_of_cpus(worst) != STYLE_CALM;
	const int id = chosen_cpu == NO_CPU && troubled ? worst->id : chosen_cpu;

	grid.cursor = MIN(grid.cursor, grid.count - 1);
	for (int i = 0; i < grid.count; i++)
		if (grid.cells[i].cpu->id == id)
			grid.cursor = i;
	grid.top = scroll_to(grid.cells[grid.cursor].line, grid.top, grid.nr_lines, grid.page);
}

static void draw(const struct scene *scene, struct area area)
{
	const struct cpu_interval *worst = cpu_worst(scene->interval);
	struct pen pen = pen_on_row(area, 0);
	struct area overview, used;

	grid.count = 0;
	if (!scene->interval->nr_cpus) {
		pen_text(&pen, STYLE_FAINT, "None of the chosen CPUs is online.");
		return;
	}
	cpu_rows_choose_columns(&grid.table, scene, area.width);
	fill_grid(scene->interval);
	overview = area_take_top(&area, share_height(scene, area));
	if (overview.height)
		overview_draw(scene, overview);
	/* Trying the heat map has put the cells in its own order. */
	fill_grid(scene->interval);
	used = choose_layout(scene, area);
	place_cursor(worst);
	layouts[shown_layout]->draw(&grid, scene, used);
	draw_scrollbar(used, grid.top, grid.nr_lines, grid.page);
	if (!worst)
		return;
	pen = pen_on_row(area, used.height);
	pen_label(&pen, STYLE_FAINT, CAPTION_WIDTH, "worst");
	draw_cpu_in_brief(scene, pen, worst);
}

/* The nearest cell, skipping the empty lines between a map's groups in the direction of travel. */
static int cell_near(int line, int column)
{
	const int here = grid.cells[grid.cursor].line;
	int best = grid.cursor, best_distance = INT_MAX;

	for (int i = 0; i < grid.count; i++) {
		const struct cell *cell = &grid.cells[i];
		const int distance = abs(cell->line - line) * MAX_CPUS + abs(cell->column - column);

		if (distance < best_distance && (line == here || cell->line != here)) {
			best = i;
			best_distance = distance;
		}
	}
	return best;
}

static int cell_after(enum action action)
{
	const struct cell *here = &grid.cells[grid.cursor];
	const int line = movement_target(action, here->line, grid.nr_lines, grid.page);
	const int step = (action == ACTION_LEFT ? -1 : 1) *
			 (layouts[shown_layout] == &row_layout ? grid.nr_lines : 1);

	if (action == ACTION_FIRST || action == ACTION_LAST)
		return action == ACTION_FIRST ? 0 : grid.count - 1;
	if (action != ACTION_LEFT && action != ACTION_RIGHT)
		return line < 0 ? -1 : cell_near(line, here->column);
	return grid.cursor + step >= 0 && grid.cursor + step < grid.count ? grid.cursor + step
									  : grid.cursor;
}

static void find_cpu(void *context, const char *text)
{
	char *end;
	const long id = strtol(text, &end, 10);

	(void)context;
	for (int i = 0; i < grid.count && !*end; i++) {
		if (grid.cells[i].cpu->id == id) {
			chosen_cpu = (int)id;
			return;
		}
	}
	status_say("There is no CPU %s here", text);
}

static bool act(const struct scene *scene, struct request request)
{
	int target;

	(void)scene;
	if (!grid.count)
		return false;
	target = request.action == ACTION_SELECT ? request.argument : cell_after(request.action);
	if (request.action == ACTION_OPEN ||
	    (request.action == ACTION_SELECT && target == grid.cursor)) {
		cpu_detail_open(grid.cells[grid.cursor].cpu->id);
	} else if (target >= 0) {
		chosen_cpu = grid.cells[target].cpu->id;
	} else if (request.action == ACTION_BACK) {
		chosen_cpu = NO_CPU;
	} else if (request.action == ACTION_FILTER) {
		question_ask((struct question){ "Go to CPU", find_cpu, NULL, false });
	} else if (request.action == ACTION_LAYOUT) {
		chosen_layout = (shown_layout + 1) % (int)ARRAY_SIZE(layouts);
		status_say("CPUs as %s", layouts[chosen_layout]->name);
	} else {
		return table_act(&grid.table, request);
	}
	return true;
}

const struct view cpus_view = {
	.name = "CPUs",
	.applies = scene_has_interval,
	.draw = draw,
	.act = act,
	.hints = { ACTION_OPEN, ACTION_LAYOUT, ACTION_SORT_RIGHT },
};
