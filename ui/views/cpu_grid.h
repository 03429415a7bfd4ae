/* SPDX-License-Identifier: MIT */
/*
 * The three layouts of the CPUs view: panels, rows and a heat map. Each places the rows of one
 * table on a grid, so they share its order, filter and cursor.
 */
#ifndef SCHEDTOP_UI_VIEWS_CPU_GRID_H
#define SCHEDTOP_UI_VIEWS_CPU_GRID_H

#include "ui/widgets/table.h"

enum {
	CAPTION_WIDTH = 7 /* of the labels on the lines under the grid */
};

/* Where one CPU is on the grid. */
struct spot {
	const struct cpu_interval *cpu;
	int row; /* its index among the rows that the table shows */
	int line, column;
};

struct grid {
	struct table table;
	struct spot *spots;
	int count;
	int cursor; /* an index into @spots */
	int top;    /* the first line in sight */

	/* Set by the layout. */
	int cell_width, cell_height;
	int nr_lines;
	int page; /* how many lines are in sight at once */
};

struct cpu_layout {
	const char *name;
	/* Gives each spot its line and column. The spots come in the order of the table. */
	void (*arrange)(struct grid *grid, const struct scene *scene, struct area area);
	void (*draw)(const struct grid *grid, const struct scene *scene, struct area area);
};

extern const struct cpu_layout panel_layout, row_layout, map_layout;

#endif
