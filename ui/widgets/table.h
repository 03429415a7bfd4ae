/* SPDX-License-Identifier: MIT */
/* Columns of figures: choosing those that fit, their headings, their cells, and sorting by one. */
#ifndef SCHEDTOP_UI_WIDGETS_TABLE_H
#define SCHEDTOP_UI_WIDGETS_TABLE_H

#include "ui/keys.h"
#include "ui/player/scene.h"

enum {
	MAX_COLUMNS = 24
};

struct column {
	const struct metric *metric;
	int rank;	   /* when room is short, the highest go first, all together */
	size_t offset;	   /* of the metric's subject within a row */
	const char *group; /* a heading over neighbours that share it */
};

/* The columns are chosen for every frame, and the order is kept. */
struct table {
	struct column columns[MAX_COLUMNS];
	size_t count;
	struct column sort; /* with no metric, rows stay in their natural order */
	bool reversed;
};

/* Leaves out what @example, if it is not NULL, can never have. Columns of rank 0 stay while they
 * fit. */
void table_choose(struct table *table, const struct column *wanted, size_t count,
		  const void *example, int width);
int table_width(const struct table *table);

void table_draw_groups(const struct table *table, struct pen pen);
void table_draw_headings(const struct table *table, const struct scene *scene, struct pen *pen);
void table_draw_cell(const struct column *column, const struct scene *scene, struct pen *pen,
		     const void *row);
void table_draw_row(const struct table *table, const struct scene *scene, struct pen *pen,
		    const void *row);

/* An array of pointers to rows that lie in one array, whose order is the natural one. */
void table_sort(const struct table *table, const void **rows, size_t count);
/* Whether it was a request to sort. */
bool table_act(struct table *table, struct request request);

#endif
