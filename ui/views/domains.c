// SPDX-License-Identifier: MIT
/* The domain tree, under a row for each level's sum. It opens as deep as the screen has room for.
 */
#include <limits.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"
#include "model/metrics/cpu_metrics.h"
#include "model/metrics/domain_metrics.h"
#include "model/metrics/summary.h"
#include "report/phrases.h"
#include "ui/status.h"
#include "ui/views/cpus/parts.h"
#include "ui/views/domain_parts.h"
#include "ui/views/view.h"
#include "ui/widgets/folds.h"
#include "ui/widgets/list.h"

enum {
	LEAST_LABEL = 15,
	AUTOMATIC = -1,
	HEADING_LINES = 2
};

struct row {
	const struct node *node;
	bool is_level; /* the sum over all CPUs, which is not in the tree */
	bool open;
};

/* The last frame's rows, which requests refer to. */
static struct tree tree;
static struct node *levels;
static struct row *rows;
static size_t nr_rows;

static struct list list;
static struct table table;
static struct folds folds;
static int chosen_depth = AUTOMATIC, chosen_columns = AUTOMATIC;
static enum domain_columns shown_columns;
static int label_width;

static uint64_t key_of(const void *all, int index)
{
	const struct row *row = (const struct row *)all + index;

	return row->is_level ? (uintptr_t)row->node->domain.name + (uint64_t)row->node->domain.rank
			     : node_key(row->node);
}

static void add_levels(const struct scene *scene)
{
	const struct summary *summary = &scene->summary;
	size_t nr_moves;
	struct level_moves *moves = tree_moves_by_level(&tree, &nr_moves);

	levels = xreallocarray(levels, summary->nr_levels, sizeof(*levels));
	for (size_t i = summary->nr_levels; i--;) {
		levels[i] = (struct node){ .domain = summary->levels[i].domain,
					   .moves = tally_missing(REASON_NOT_EXACT) };
		for (size_t j = 0; j < nr_moves; j++)
			if (domains_same_level(&moves[j].level, &levels[i].domain))
				levels[i].moves = moves[j].moves;
		*ARRAY_APPEND(rows, nr_rows) = (struct row){ &levels[i], true, false };
	}
	free(moves);
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than MAX_DOMAIN_LEVELS */
static void add_siblings(const struct node *first, const struct node *end, int open_depth)
{
	const void **siblings = NULL;
	size_t count = 0;

	for (const struct node *node = first; node < end; node += node->nr_descendants + 1)
		*ARRAY_APPEND(siblings, count) = node;
	table_sort(&table, siblings, count);
	for (size_t i = 0; i < count; i++) {
		const struct node *node = siblings[i];
		const bool open = node->nr_descendants &&
				  folds_is_open(&folds, node_key(node), node->depth < open_depth);

		*ARRAY_APPEND(rows, nr_rows) = (struct row){ node, false, open };
		if (open)
			add_siblings(node + 1, node + 1 + node->nr_descendants, open_depth);
	}
	free((void *)siblings);
}

static int depth_that_fits(int lines)
{
	int at_depth[MAX_DOMAIN_LEVELS + 2] = { 0 }, depth = 0;

	for (size_t i = 0; i < tree.nr_nodes; i++)
		at_depth[MIN(tree.nodes[i].depth, MAX_DOMAIN_LEVELS + 1)]++;
	for (lines -= at_depth[0]; depth <= MAX_DOMAIN_LEVELS && lines >= at_depth[depth + 1];
	     depth++)
		lines -= at_depth[depth + 1];
	return MAX(depth, 1);
}

static void build_rows(const struct scene *scene, int lines)
{
	free(rows);
	rows = NULL;
	nr_rows = 0;
	if (shown_columns != COLUMNS_LOAD)
		add_levels(scene);
	add_siblings(tree.nodes, tree.nodes + tree.nr_nodes,
		     chosen_depth == AUTOMATIC ? depth_that_fits(lines - (int)nr_rows)
					       : chosen_depth);
}

static void choose_columns(const struct scene *scene, int width)
{
	const struct summary *summary = &scene->summary;
	const bool counted = summary->nr_levels && !gap_in_domains(scene->interval, summary);
	const enum reason why = gap_in_domains(scene->interval, summary);
	struct node example = { .load = summary->cpus,
				.moves = scene->interval->tallies[TALLY_RECORDED_SWITCHES] };

	if (chosen_columns != AUTOMATIC)
		shown_columns = (enum domain_columns)chosen_columns;
	else
		shown_columns = counted || why == REASON_RESET ? COLUMNS_OVERVIEW : COLUMNS_LOAD;
	example.domain.coverage = coverage_of(1, REASON_NONE);
	domain_columns_choose(&table, shown_columns, &example, width - MAX(LEAST_LABEL, width / 6));
	label_width = MIN(width - table_width(&table), 36);
}

static void draw_label(const struct row *row, struct pen pen)
{
	const struct node *node = row->node;

	if (row->is_level) {
		pen_printf(&pen, STYLE_STRONG, "all %s", domain_marked_label(&node->domain).text);
		return;
	}
	pen_take(&pen, node->depth * (pen.room < 24 ? 1 : 2));
	pen_text(&pen, STYLE_ACCENT, !node->nr_descendants ? "  " : row->open ? "▾ " : "▸ ");
	pen_text(&pen, node->kind == NODE_UNBALANCED ? STYLE_WARNING : STYLE_PLAIN,
		 node_label(node).text);
}

/* A level has no load of its own, and what is not balanced has no balancing. */
static bool has_cell(const struct row *row, const struct column *column)
{
	if (column->offset == offsetof(struct node, load))
		return !row->is_level;
	return column->offset != offsetof(struct node, domain) || row->is_level ||
	       row->node->domain.span;
}

static void draw_row(const void *scene, int index, struct pen pen)
{
	const struct row *row = &rows[index];

	draw_label(row, pen_take(&pen, label_width));
	for (const struct column *column = table.columns;
	     column < ARRAY_END(table.columns, table.count); column++) {
		if (has_cell(row, column))
			table_draw_cell(column, scene, &pen, row->node);
		else
			pen_take(&pen, metric_width(column->metric));
	}
	pen_take(&pen, 2);
	if (!row->is_level && pen.room >= 8)
		draw_busy_bar(&pen, 30, &row->node->load);
}

static void draw_wakeup_distances(const struct scene *scene, struct pen pen)
{
	const struct summary *summary = &scene->summary;
	const struct value all = cpu_value(&summary->cpus, CPU_WAKEUPS);

	pen_text(&pen, STYLE_FAINT, "Wakeups by distance: same CPU ");
	pen_text(&pen, STYLE_PLAIN,
		 metric_format(&cpu_metrics[CPU_LOCAL_SHARE], &summary->cpus).text);
	for (size_t i = 0; i < summary->nr_levels; i++) {
		const struct domain_interval *level = &summary->levels[i].domain;

		pen_printf(&pen, STYLE_FAINT, ", %s ", domain_label(level).text);
		pen_text(&pen, STYLE_PLAIN,
			 format_value(
				 value_scale(value_ratio(domain_value(level, DOMAIN_WAKEUPS), all),
					     100),
				 UNIT_PERCENT)
				 .text);
	}
}

/* Drawn under the tree, if that leaves room. */
static void draw_legend(const struct scene *scene, struct area area)
{
	struct page page = { 0 };
	bool guessed = false;

	for (size_t i = 0; i < nr_rows; i++)
		guessed |= rows[i].node->kind == NODE_DOMAIN &&
			   domain_name_is_guessed(&rows[i].node->domain);
	area_take_top(&area, (int)nr_rows + 1);
	page_begin(&page, area);
	page_paragraph(&page, STYLE_FAINT, "", "%s%s",
		       scene->interval->last->no_schedstat
			       ? "This tree is the topology, with each CPU's figures rolled up. "
			       : "",
		       guessed ? "? marks a name inferred from the topology." : "");
	if ((int)table.count > area.height - page.nr_lines)
		return;
	for (const struct column *column = table.columns;
	     column < ARRAY_END(table.columns, table.count); column++) {
		struct pen pen = page_line(&page);

		pen_printf(&pen, STYLE_FAINT, "%-*s%-10s%s", shown_columns == COLUMNS_LOAD ? 0 : 8,
			   column->group && shown_columns != COLUMNS_LOAD ? column->group : "",
			   scene_heading(scene, column->metric).text, column->metric->help);
	}
}

/* Under sched_ext the table stands still, and these counters are all that its scheduler reports. */
static void draw_ext_events(const struct scene *scene, struct area *area)
{
	const struct sentence events = phrase_ext_events(&scene->interval->ext);

	for (const char *rest = events.text; *rest && area->width > 0 && area->height > 8;) {
		const char *line = rest;
		const int length = (int)text_take_line(&rest, area->width);
		struct pen pen = pen_top(area);

		pen_printf(&pen, STYLE_ACCENT, "%.*s", length, line);
	}
}

static void draw(const struct scene *scene, struct area area)
{
	struct pen groups, headings;

	tree_free(&tree);
	tree_make(&tree, scene->interval);
	choose_columns(scene, area.width);
	draw_ext_events(scene, &area);
	groups = area.height > 2 * HEADING_LINES ? pen_top(&area) : (struct pen){ 0 };
	headings = pen_top(&area);
	pen_take(&groups, label_width);
	table_draw_groups(&table, groups);
	pen_label(&headings, STYLE_STRONG, label_width, "DOMAIN");
	table_draw_headings(&table, scene, &headings);
	if (area.height > 8 && value_known(cpu_value(&scene->summary.cpus, CPU_LOCAL_SHARE)))
		draw_wakeup_distances(scene, pen_bottom(&area));
	build_rows(scene, area.height);
	list_update(&list, area, rows, nr_rows, key_of);
	list_draw(&list, draw_row, scene);
	draw_legend(scene, area);
}

/* On a row that is folded already, the cursor moves to its parent. */
static void fold(const struct row *row)
{
	const struct row *parent = row;

	if (row->open) {
		folds_set(&folds, node_key(row->node), false);
		return;
	}
	while (row->node->depth && parent->node->depth >= row->node->depth)
		parent--;
	list_go(&list, (int)(parent - rows));
}

static void fold_all(void)
{
	bool any_closed = false;

	for (size_t i = 0; i < nr_rows; i++)
		any_closed |= rows[i].node->nr_descendants && !rows[i].open;
	chosen_depth = any_closed ? INT_MAX : 0;
	folds_forget(&folds);
}

static bool act_on_row(const struct row *row, enum action action)
{
	if (action == ACTION_OPEN && row->is_level)
		level_detail_open(&row->node->domain);
	else if (action == ACTION_OPEN && row->node->kind != NODE_UNBALANCED)
		domain_detail_open(node_key(row->node));
	else if (action == ACTION_UNFOLD || action == ACTION_RIGHT || action == ACTION_OPEN)
		folds_set(&folds, key_of(row, 0), true);
	else if (action == ACTION_FOLD || action == ACTION_LEFT)
		fold(row);
	else
		return false;
	return true;
}

static bool act(const struct scene *scene, struct request request)
{
	(void)scene;
	if (list_act(&list, &request) || table_act(&table, request))
		return true;
	if (request.action == ACTION_FOLD_ALL) {
		fold_all();
	} else if (request.action == ACTION_LAYOUT) {
		chosen_columns = ((int)shown_columns + 1) % NR_COLUMN_SETS;
		status_say("%s", domain_columns_name((enum domain_columns)chosen_columns));
	} else {
		return nr_rows && act_on_row(&rows[list.index], request.action);
	}
	return true;
}

const struct view domains_view = {
	.name = "Domains",
	.applies = scene_has_interval,
	.draw = draw,
	.act = act,
	.hints = { ACTION_OPEN, ACTION_LAYOUT, ACTION_UNFOLD, ACTION_FOLD, ACTION_SORT_RIGHT },
};
