/* SPDX-License-Identifier: MIT */
/* Pieces that several views use to show domains. The rows of all these columns are struct node. */
#ifndef SCHEDTOP_UI_VIEWS_DOMAIN_PARTS_H
#define SCHEDTOP_UI_VIEWS_DOMAIN_PARTS_H

#include "model/metrics/tree.h"
#include "ui/widgets/page.h"
#include "ui/widgets/table.h"

enum domain_columns {
	COLUMNS_OVERVIEW,
	COLUMNS_OUTCOMES,
	COLUMNS_WAKEUPS,
	COLUMNS_LOAD,
	NR_COLUMN_SETS
};

void domain_columns_choose(struct table *table, enum domain_columns set, const struct node *example,
			   int width);
const char *domain_columns_name(enum domain_columns set);

/* "MC 0-3", "CPU 2", "not balanced" */
struct short_string node_label(const struct node *node);

/* A table of the CPU's own domains, if it has any with counters. */
void page_cpu_domains(struct page *page, const struct scene *scene, const struct cpu_interval *cpu);

#endif
