// SPDX-License-Identifier: MIT
/* The heat map: a cell for each CPU, grouped by node or cache, with the threads of a core together.
 */
#include <math.h>
#include <stdlib.h>

#include "model/metrics/cpu_metrics.h"
#include "model/metrics/domain_metrics.h"
#include "ui/views/cpus/grid.h"
#include "ui/views/cpus/parts.h"
#include "ui/widgets/charts.h"
#include "ui/widgets/hotspots.h"

enum {
	LABEL_WIDTH = 14,
	NUMBERED = 8,
	LEGEND_LINES = 2
};

/* The widest that shows every CPU is used. */
static const int cell_widths[] = { 16, NUMBERED, 4, 2, 1 };

struct grouping {
	const struct topology *topology;
	enum topology_level level; /* NR_TOPOLOGY_LEVELS for one group of all */
};

/* Raw dumps have no topology, so the domain under the top one stands in for the node. */
static const struct domain_interval *stand_in(const struct cpu_interval *cpu,
					      enum topology_level level)
{
	if (cpu->nr_domains < 2 || level == NR_TOPOLOGY_LEVELS)
		return NULL;
	return &cpu->domains[level == TOPOLOGY_CORE ? 0 : cpu->nr_domains - 2];
}

/* A group of CPUs is known by its first CPU. */
static int leader(const struct grouping *grouping, const struct cell *cell,
		  enum topology_level level)
{
	const struct topology_cpu *cpu = topology_cpu(grouping->topology, cell->cpu->id);
	const struct domain_interval *domain = stand_in(cell->cpu, level);

	if (!cpu)
		return domain ? cpumask_next(domain->span, 0) : -1;
	return level < NR_TOPOLOGY_LEVELS && cpu->shares[level]
		       ? cpumask_next(cpu->shares[level], 0)
		       : -1;
}

static struct grouping grouping_of(const struct scene *scene)
{
	const struct topology *topology = scene->interval->last->topology;
	const struct cpumask *cache =
		topology->nr_cpus ? topology->cpus->shares[TOPOLOGY_CACHE] : NULL;
	const size_t sharers = cache ? (size_t)cpumask_count(cache) : 0;

	if (topology_count_nodes(topology) > 1 ||
	    (!topology->nr_cpus && scene->summary.nr_levels > 2))
		return (struct grouping){ topology, TOPOLOGY_NODE };
	return (struct grouping){ topology, sharers >= 8 && sharers < topology->nr_cpus
						    ? TOPOLOGY_CACHE
						    : NR_TOPOLOGY_LEVELS };
}

static int by_place(const void *left, const void *right, void *context)
{
	const struct grouping *grouping = context;
	const enum topology_level levels[] = { grouping->level, TOPOLOGY_CACHE, TOPOLOGY_CORE };
	const struct cell *a = left, *b = right;

	for (size_t i = 0; i < ARRAY_SIZE(levels); i++) {
		const int x = leader(grouping, a, levels[i]), y = leader(grouping, b, levels[i]);

		if (x != y)
			return ORDER(x, y);
	}
	return ORDER(a->cpu->id, b->cpu->id);
}

static bool starts_group(const struct grid *grid, const struct grouping *grouping, int index)
{
	const struct cell *cell = &grid->cells[index];

	return !index || leader(grouping, cell, grouping->level) !=
				 leader(grouping, cell - 1, grouping->level);
}

/* Lines hold a multiple of eight where they can, which makes the ids easy to count. */
static void place(struct grid *grid, const struct grouping *grouping, int width, int gap)
{
	const int room = MAX((width - LABEL_WIDTH) / grid->cell_width, 1);
	const int per_line = room >= 8 ? room - room % 8 : room;
	int line = -1 - gap, column = 0;

	for (int i = 0; i < grid->count; i++) {
		const bool new_group = starts_group(grid, grouping, i);

		if (new_group || column == per_line) {
			line += new_group ? 1 + gap : 1;
			column = 0;
		}
		grid->cells[i].line = line;
		grid->cells[i].column = column++;
	}
	grid->nr_lines = line + 1;
}

static void arrange(struct grid *grid, const struct scene *scene, struct area area)
{
	struct grouping grouping = grouping_of(scene);

	qsort_r(grid->cells, (size_t)grid->count, sizeof(*grid->cells), by_place, &grouping);
	grid->page = area.height > 2 * LEGEND_LINES ? area.height - LEGEND_LINES : area.height;
	for (size_t i = 0; i < 2 * ARRAY_SIZE(cell_widths); i++) {
		grid->cell_width = cell_widths[i / 2];
		place(grid, &grouping, area.width, i % 2 == 0);
		if (grid->nr_lines <= grid->page)
			return;
	}
}

static void draw_group_label(const struct grid *grid, const struct grouping *grouping, int first,
			     struct pen pen)
{
	const struct topology_cpu *cpu =
		topology_cpu(grouping->topology, grid->cells[first].cpu->id);
	const struct domain_interval *domain = stand_in(grid->cells[first].cpu, grouping->level);
	struct pen end = pen_take_right(&pen, 6);
	struct cpu_interval sum = { 0 };

	for (int i = first; i < grid->count && (i == first || !starts_group(grid, grouping, i));
	     i++)
		cpu_interval_add(&sum, grid->cells[i].cpu, OVER_CPUS);
	if (cpu && grouping->level == TOPOLOGY_NODE)
		pen_printf(&pen, STYLE_STRONG, "node %d", cpu->node);
	else if (cpu && grouping->level == TOPOLOGY_CACHE)
		pen_printf(&pen, STYLE_STRONG, "LLC %d", cpu->id);
	else if (!cpu && domain)
		pen_printf(&pen, STYLE_STRONG, "%s %d", domain_label(domain).text,
			   grid->cells[first].cpu->id);
	else
		pen_text(&pen, STYLE_STRONG,
			 grouping->level == NR_TOPOLOGY_LEVELS ? "all" : "others");
	pen_figure(&end, STYLE_PLAIN, 5, metric_format(&cpu_metrics[CPU_BUSY], &sum).text);
}

/* A queue is a digit, so that it stands out without colour too. 0 for no mark. */
static wchar_t mark_of(double busy, double queue)
{
	if (style_of_queue(queue) != STYLE_ALARM)
		return isnan(busy) ? L'?' : 0;
	return L"0123456789+"[MIN(round_to_u64(queue), 10)];
}

static void draw_cell(struct pen pen, const struct cpu_interval *cpu, bool selected)
{
	const double queue = value_or(cpu_value(cpu, CPU_QUEUE), 0);
	const double busy = value_or(cpu_value(cpu, CPU_BUSY), NAN) / 100;
	const enum style style = busy < 0.05 ? STYLE_FAINT : style_of_queue(queue);
	const wchar_t mark = mark_of(busy, queue);
	const struct pen cell = pen_take(&pen, MAX(pen.room - 1, 1));
	struct pen rest = cell;

	if (cell.room >= NUMBERED - 1)
		pen_printf(&rest, selected ? STYLE_SELECTED : STYLE_FAINT, "%4d", cpu->id);
	pen_repeat(&rest, style, chart_column_glyph(busy, 0, 1), rest.room - (mark != 0));
	if (mark)
		pen_repeat(&rest, style, mark, 1);
	if (selected && cell.room < NUMBERED - 1)
		pen_label(&(struct pen){ cell.x, cell.y, cell.room }, STYLE_SELECTED, 1, "×");
}

static void draw_legend(const struct grid *grid, const struct scene *scene, struct area area)
{
	struct pen pen = pen_top(&area);

	pen_text(&pen, STYLE_CALM, "▁▃▅█");
	pen_text(&pen, STYLE_FAINT, " busy   ");
	pen_text(&pen, STYLE_WARNING, "█");
	pen_text(&pen, STYLE_FAINT, " some waiting   ");
	pen_text(&pen, STYLE_ALARM, "1-9 +");
	pen_text(&pen, STYLE_FAINT, " tasks waiting   ? not measured");
	pen = pen_top(&area);
	pen_label(&pen, STYLE_FAINT, CAPTION_WIDTH, "cursor");
	draw_cpu_in_brief(scene, pen, grid->cells[grid->cursor].cpu);
}

static void draw(const struct grid *grid, const struct scene *scene, struct area area)
{
	const struct grouping grouping = grouping_of(scene);
	const struct area map = area_take_top(&area, grid->page);

	for (int i = 0; i < grid->count; i++) {
		const struct cell *cell = &grid->cells[i];
		struct pen line = pen_on_row(map, cell->line - grid->top);
		const struct pen label = pen_take(&line, LABEL_WIDTH);
		struct pen pen;

		if (!grid_shows(grid, cell))
			continue;
		if (starts_group(grid, &grouping, i))
			draw_group_label(grid, &grouping, i, label);
		pen_take(&line, cell->column * grid->cell_width);
		pen = pen_take(&line, grid->cell_width);
		hotspot_add(pen, ACTION_SELECT, i);
		draw_cell(pen, cell->cpu, i == grid->cursor);
	}
	draw_legend(grid, scene, area);
}

const struct cpu_layout map_layout = { "a heat map", arrange, draw };
