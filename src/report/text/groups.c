// SPDX-License-Identifier: MIT
/* The table of groups that leads the text report. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "model/groups/group_metrics.h"
#include "model/latency/latency_metrics.h"
#include "report/phrases.h"
#include "report/prose.h"
#include "report/text/parts.h"

enum {
	MOST_INDENT = 8
};

static bool is_any(const struct group *group)
{
	(void)group;
	return true;
}

/*
 * Of cgroups, those at the bottom, which do not overlap. Of processes, those that ran or have
 * several children that did, but for init, whose tree is the machine.
 */
static bool is_telling(const struct group *group)
{
	if (!group->run_ns && !group->threads.wait_ns)
		return false;
	if (!group->first_child)
		return true;
	return group->by == GROUP_BY_TREE && group->process->pid != 1 && !group_is_link(group);
}

struct group_table group_table_make(const struct report *report)
{
	const struct selection *selection = report->selection;
	struct group_table table = { 0 };

	/* Processes that were named one by one need no grouping, unless it is asked for. */
	if (selection->nr_pids && !selection->nr_workloads && selection->by == GROUP_BY_DEFAULT)
		return table;
	table.groups = groups_make(report->window, selection->by);
	table.ranked = groups_rank(&table.groups, report->full ? is_any : is_telling, &table.count);
	return table;
}

void group_table_free(struct group_table *table)
{
	groups_free(&table->groups);
	free(table->ranked);
}

static struct columns choose_columns(const struct group *const *rows, size_t count)
{
	const bool timed = !latency_why_missing(rows[0]->interval);
	struct columns columns = { { &group_metrics[GROUP_CPU], &group_metrics[GROUP_WAITING],
				     &group_metrics[timed ? GROUP_P99 : GROUP_MEAN_WAIT] },
				   3 };

	for (size_t i = 0; i < count && rows[i]->by == GROUP_BY_CGROUP; i++) {
		if (value_known(metric_value(&group_metrics[GROUP_THROTTLED], rows[i]))) {
			columns.metrics[columns.count++] = &group_metrics[GROUP_THROTTLED];
			break;
		}
	}
	return columns;
}

static int longest_first(const void *left, const void *right)
{
	const struct group *a = *(const struct group *const *)left,
			   *b = *(const struct group *const *)right;

	return a->run_ns != b->run_ns ? ORDER(b->run_ns, a->run_ns) : ORDER(a->key, b->key);
}

static int in_tree_order(const void *left, const void *right, void *groups)
{
	const struct map *positions = groups;
	size_t a = 0, b = 0;

	map_get(positions, (*(const struct group *const *)left)->key, &a);
	map_get(positions, (*(const struct group *const *)right)->key, &b);
	return ORDER(a, b);
}

/* If room is short, the name is cut, and not the counts after it. */
static void print_members(FILE *out, const struct group *group, int width)
{
	const struct sentence members = phrase_members(group, "x");
	const char *counts = members.text + MIN(strlen(group->main_program), strlen(members.text));

	fputs("  ", out);
	prose_name(out, group->main_program, width - 2 - (int)strlen(counts), false);
	fputs(counts, out);
}

static void print_row(FILE *out, const struct columns *columns, const struct group *group,
		      int indent)
{
	fprintf(out, "%*s", indent, "");
	prose_name(out, group_label(group).text, GROUP_LABEL_WIDTH - indent, true);
	prose_cells(out, columns, group);
	if (group->main_program)
		print_members(out, group, PROSE_WIDTH - GROUP_LABEL_WIDTH - prose_width(columns));
	fputc('\n', out);
}

void text_groups(FILE *out, const struct group_table *table, size_t count, bool full)
{
	const size_t size = sizeof(const struct group *);
	const struct group **rows = xmemdup(table->ranked, count, size);
	const struct columns columns = choose_columns(rows, count);
	struct map positions = table->groups.by_key, indents = { 0 };
	struct sentence heading;

	if (full || table->groups.by == GROUP_BY_TREE)
		qsort_r(rows, count, size, in_tree_order, &positions);
	else
		array_sort(rows, count, size, longest_first);
	TEXT_COPY(heading.text, grouping_headings[table->groups.by]);
	if (count < table->count)
		TEXT_APPEND(heading.text, " (%zu of %zu)", count, table->count);
	fprintf(out, "\n%-*s", GROUP_LABEL_WIDTH, heading.text);
	prose_headings(out, &columns);
	fputs("  tasks\n", out);
	for (size_t i = 0; i < count; i++) {
		const struct group *above = rows[i]->parent;
		size_t indent = 0;

		while (above && !map_get(&indents, above->key, &indent))
			above = above->parent;
		map_set(&indents, rows[i]->key, indent + 1);
		print_row(out, &columns, rows[i], (int)MIN(indent, MOST_INDENT));
	}
	map_free(&indents);
	free(rows);
}
