/* SPDX-License-Identifier: MIT */
/* The CPUs of the first view, as one of its three layouts has placed them. */
#ifndef SCHEDTOP_UI_VIEWS_CPUS_GRID_H
#define SCHEDTOP_UI_VIEWS_CPUS_GRID_H

#include "ui/widgets/table.h"

enum {
	CAPTION_WIDTH = 7
}; /* of the lines under the grid */

struct cell {
	const struct cpu_interval *cpu;
	int line, column;
};

struct grid {
	struct cell *cells; /* one for each CPU */
	int count;
	int cursor; /* an index */

	/* Set by the layout. */
	int cell_width, cell_height;
	int nr_lines;
	int page; /* lines that are seen at once */

	int top;
	struct table table; /* whose order panels follow too */
};

struct cpu_layout {
	const char *name;
	/* Places the cells, which come in the user's order. */
	void (*arrange)(struct grid *grid, const struct scene *scene, struct area area);
	void (*draw)(const struct grid *grid, const struct scene *scene, struct area area);
};

extern const struct cpu_layout panel_layout, row_layout, map_layout;

static inline bool grid_shows(const struct grid *grid, const struct cell *cell)
{
	return cell->line >= grid->top && cell->line < grid->top + grid->page;
}

static inline int divide_up(int total, int part)
{
	return (total + part - 1) / part;
}

/* For a block of rows that is so wide. */
void cpu_rows_choose_columns(struct table *table, const struct scene *scene, int block);

#endif
