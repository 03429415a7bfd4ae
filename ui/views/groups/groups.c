// SPDX-License-Identifier: MIT
/* The cgroup tree, or the tasks by name, user or process tree. Idle groups are not listed. */
#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"
#include "model/groups/group_metrics.h"
#include "model/metrics/task_metrics.h"
#include "report/phrases.h"
#include "ui/status.h"
#include "ui/views/latency/latency_parts.h"
#include "ui/views/view.h"
#include "ui/widgets/folds.h"
#include "ui/widgets/legend.h"
#include "ui/widgets/list.h"
#include "ui/widgets/table.h"

enum {
	LEAST_LABEL = 26,
	MOST_LABEL = 48,
	ALLOWED_WIDTH = 10,
	MEMBERS_WIDTH = 22,
	CULPRIT_WIDTH = 20,
	WIDE = 130,
	/* A group with more children than this starts folded, unless it is near the top. */
	MOST_CHILDREN_OPEN = 10
};

#define COLUMN(metric, rank)                          \
	{                                             \
		&group_metrics[metric], rank, 0, NULL \
	}

static const struct column activity[] = {
	COLUMN(GROUP_CPU, 0),	    COLUMN(GROUP_WAITING, 0),  COLUMN(GROUP_MEAN_WAIT, 4),
	COLUMN(GROUP_P99, 1),	    COLUMN(GROUP_MAX, 5),      COLUMN(GROUP_PRESSURE, 3),
	COLUMN(GROUP_THROTTLED, 2), COLUMN(GROUP_QUOTA, 6),    COLUMN(GROUP_WEIGHT, 6),
	COLUMN(GROUP_THREADS, 7),   COLUMN(GROUP_RUN_TIME, 8), COLUMN(GROUP_WAIT_TIME, 8),
};

/* What a narrow screen has no room for beside those. */
static const struct column limits[] = { COLUMN(GROUP_PRESSURE, 1), COLUMN(GROUP_THROTTLED, 0),
					COLUMN(GROUP_QUOTA, 0), COLUMN(GROUP_WEIGHT, 0) };

struct row {
	const struct group *group;
	int depth; /* among the rows, which leave out some processes */
	bool open;
};

/* The last frame's rows, which requests refer to. */
static struct groups groups;
static struct row *rows;
static size_t nr_rows;

static struct list list;
static struct table table = { .sort = COLUMN(GROUP_CPU, 0) };
static struct folds folds;
static enum {
	FOLD_LARGE,
	FOLD_NONE,
	FOLD_ALL
} folding;
static enum group_by chosen_grouping = GROUP_BY_DEFAULT;
static bool shows_limits;
/* 0 for a column that is left out. The last takes the rest of the line. */
static int label_width, allowed_width, members_width, culprit_width;

static uint64_t key_of(const void *all, int index)
{
	return ((const struct row *)all)[index].group->key;
}

static bool opens_by_default(const struct group *group)
{
	size_t nr_children = 0;

	if (folding != FOLD_LARGE)
		return folding == FOLD_NONE;
	if (group->by == GROUP_BY_CGROUP ? group->depth <= 1 : group->process->pid == 1)
		return true;
	for (const struct group *child = group->first_child; child; child = child->next_sibling)
		nr_children++;
	return nr_children <= MOST_CHILDREN_OPEN;
}

static const struct group *past_links(const struct group *group)
{
	while (group_is_link(group))
		group = group->first_child;
	return group;
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than the groups nest */
static void add_siblings(const struct group *first, int depth)
{
	struct group *copies = NULL; /* table_sort() wants its rows in one array */
	const void **siblings;
	size_t count = 0;

	for (const struct group *group = first; group; group = group->next_sibling)
		*ARRAY_APPEND(copies, count) = *past_links(group);
	siblings = xcalloc(count, sizeof(*siblings));
	for (size_t i = 0; i < count; i++)
		siblings[i] = &copies[i];
	table_sort(&table, siblings, count);
	for (size_t i = 0; i < count; i++) {
		const struct group *group =
			groups_find(&groups, ((const struct group *)siblings[i])->key);
		const bool open = group->first_child &&
				  folds_is_open(&folds, group->key, opens_by_default(group));

		*ARRAY_APPEND(rows, nr_rows) = (struct row){ group, depth, open };
		if (open)
			add_siblings(group->first_child, depth + 1);
	}
	free((void *)siblings);
	free(copies);
}

/* The default is settled by the first interval, so that the view does not change by itself. */
static void build_rows(const struct scene *scene)
{
	groups_free(&groups);
	groups = groups_make(scene->interval, chosen_grouping == GROUP_BY_DEFAULT
						      ? scene->selection->by
						      : chosen_grouping);
	chosen_grouping = groups.by;
	free(rows);
	rows = NULL;
	nr_rows = 0;
	add_siblings(groups.count ? groups.all[0] : NULL, 0);
}

static bool is_known_of_any(const struct metric *metric)
{
	for (size_t i = 0; i < groups.count; i++) {
		const struct value value = metric_value(metric, groups.all[i]);

		if (value_known(value) || value.why == REASON_OUT_OF_REACH ||
		    value.why == REASON_NO_EVENTS)
			return true;
	}
	return false;
}

static bool is_offered(const struct column *column)
{
	return group_has_metric(groups.by, column->metric) &&
	       (!column->rank || is_known_of_any(column->metric));
}

static void choose_columns(int width)
{
	const bool by_cgroup = groups.by == GROUP_BY_CGROUP;
	const bool only_limits = shows_limits && by_cgroup;
	const struct column *wanted = only_limits ? limits : activity;
	struct column offered[ARRAY_SIZE(activity)];
	size_t count = 0;

	for (size_t i = 0; i < (only_limits ? ARRAY_SIZE(limits) : ARRAY_SIZE(activity)); i++)
		if (is_offered(&wanted[i]))
			offered[count++] = wanted[i];
	label_width = CLAMP(width / 4, MIN(LEAST_LABEL, width / 2), MOST_LABEL);
	allowed_width = only_limits || (by_cgroup && width >= WIDE) ? ALLOWED_WIDTH : 0;
	members_width =
		width >= WIDE || (!only_limits && groups.by == GROUP_BY_USER) ? MEMBERS_WIDTH : 0;
	culprit_width = width >= WIDE || (!only_limits && !members_width) ? CULPRIT_WIDTH : 0;
	width -= label_width;
	table_choose(&table, offered, count, NULL,
		     MAX(width - allowed_width - members_width - culprit_width,
			 MIN(width, 2 * COLUMN_WIDTH + 1)));
}

/* Gives what is left of the line, for the culprit. */
static struct pen draw_texts(struct pen pen, enum style style, const char *allowed,
			     const char *members)
{
	pen_take(&pen, 2);
	pen_label(&pen, style, MAX(allowed_width - 1, 0), allowed);
	pen_take(&pen, allowed_width > 0);
	pen_label(&pen, style,
		  members_width && !culprit_width ? pen.room : MAX(members_width - 1, 0), members);
	pen_take(&pen, members_width > 0);
	return pen_take(&pen, culprit_width ? pen.room : 0);
}

static void draw_headings(const struct scene *scene, struct pen pen)
{
	pen_label(&pen, STYLE_STRONG, label_width, grouping_headings[groups.by]);
	table_draw_headings(&table, scene, &pen);
	pen = draw_texts(pen, STYLE_STRONG, "allowed", "tasks");
	pen_text(&pen, STYLE_STRONG, "delayed by");
	legend_add("×8", "eight of its processes ran or waited");
	if (allowed_width)
		legend_add("allowed", "the CPUs of its cpuset");
	if (members_width)
		legend_add("tasks", "the program that ran longest; +2 is two other processes");
	if (culprit_width)
		legend_add("delayed by", DELAYED_BY_MEANING);
}

/* As -w and --compare spell it. Empty for the groups that they cannot name. */
static struct workload_text {
	char text[PATH_MAX];
} workload_of(const struct group *group)
{
	struct workload_text workload = { "" };

	if (group->process)
		TEXT_APPEND(workload.text, "tree:%d", group->process->pid);
	else if (group->by == GROUP_BY_NAME || (group->by == GROUP_BY_CGROUP && !group->own_tasks))
		TEXT_APPEND(workload.text, "%s:%s", grouping_names[group->by], group->name);
	return workload;
}

static void draw_label(const struct row *row, struct pen pen)
{
	const struct group *group = row->group;
	const struct workload_text workload = workload_of(group);
	struct short_string count = { "" };
	struct pen end;

	if (group->nr_processes > 1 && !members_width)
		TEXT_APPEND(count.text, " ×%u", group->nr_processes);
	pen_take(&pen, MIN(row->depth * (pen.room < 32 ? 1 : 2), pen.room / 3));
	if (workload.text[0] && compare_is_marked(workload.text))
		pen_text(&pen, STYLE_ACCENT, "A ");
	else if (groups.by == GROUP_BY_CGROUP || groups.by == GROUP_BY_TREE)
		pen_text(&pen, STYLE_ACCENT, !group->first_child ? "  " : row->open ? "▾ " : "▸ ");
	end = pen_take_right(&pen, text_width(count.text));
	if (group->own_tasks)
		pen_text(&pen, STYLE_FAINT, group_own_tasks_label(group));
	else
		pen_text(&pen, STYLE_PLAIN, group_label(group).text);
	pen.room += end.room;
	pen_text(&pen, STYLE_FAINT, count.text);
}

static void draw_row(const void *scene, int index, struct pen pen)
{
	const struct group *group = rows[index].group;

	draw_label(&rows[index], pen_take(&pen, label_width));
	table_draw_row(&table, scene, &pen, group);
	pen = draw_texts(pen, rows[index].open ? STYLE_FAINT : STYLE_PLAIN,
			 phrase_allowed_cpus(group).text, phrase_members(group, "×").text);
	draw_main_culprit(pen, &group->waits);
}

/* A cgroup's counter includes that time. The other groups add up to the machine only with it. */
static void draw_unattributed(const struct scene *scene, struct area *area)
{
	const struct value share = unattributed_pct(scene->interval);
	struct pen pen;

	if (groups.by == GROUP_BY_CGROUP || selection_names_tasks(scene->selection) ||
	    !value_known(share) || area->height <= 3)
		return;
	pen = pen_bottom(area);
	pen_label(&pen, STYLE_FAINT, label_width, unattributed_name(scene->interval));
	pen_figure(&pen, style_of_value(share), COLUMN_WIDTH,
		   format_value(share, UNIT_PERCENT).text);
}

static void draw(const struct scene *scene, struct area area)
{
	struct pen pen;

	build_rows(scene);
	choose_columns(area.width);
	draw_headings(scene, pen_top(&area));
	draw_unattributed(scene, &area);
	list_update(&list, area, rows, nr_rows, key_of);
	list_draw(&list, draw_row, scene);
	pen = pen_on_row(area, 0);
	if (!nr_rows)
		pen_text(&pen, STYLE_FAINT,
			 phrase_none_seen(scene->interval, "No such group ran or waited").text);
}

/* On a row that is folded already, the cursor moves to its parent. */
static void fold(const struct row *row)
{
	const struct row *parent = row;

	if (row->open) {
		folds_set(&folds, row->group->key, false);
		return;
	}
	while (row->depth && parent->depth >= row->depth)
		parent--;
	list_go(&list, (int)(parent - rows));
}

static void fold_all(void)
{
	folding = FOLD_ALL;
	for (size_t i = 0; i < nr_rows; i++)
		if (rows[i].group->first_child && !rows[i].open)
			folding = FOLD_NONE;
	folds_forget(&folds);
}

static void group_by_next(void)
{
	chosen_grouping = (chosen_grouping + 1) % NR_GROUPINGS;
	list = (struct list){ 0 };
	if (table.sort.metric && !group_has_metric(chosen_grouping, table.sort.metric))
		table.sort = activity[0];
	status_say("By %s, as with --by %s",
		   chosen_grouping == GROUP_BY_TREE ? "process tree"
						    : grouping_names[chosen_grouping],
		   grouping_names[chosen_grouping]);
}

static void mark_for_comparison(const struct scene *scene, const struct group *group)
{
	const struct workload_text workload = workload_of(group);

	if (workload.text[0])
		compare_mark(scene, workload.text, group_label(group).text);
	else
		status_complain("A comparison takes a whole cgroup, a name or a process tree");
}

static bool act_on_row(const struct scene *scene, const struct row *row, enum action action)
{
	if (action == ACTION_OPEN)
		group_detail_open(row->group);
	else if (action == ACTION_UNFOLD || action == ACTION_RIGHT)
		folds_set(&folds, row->group->key, true);
	else if (action == ACTION_FOLD || action == ACTION_LEFT)
		fold(row);
	else if (action == ACTION_COMPARE)
		mark_for_comparison(scene, row->group);
	else
		return false;
	return true;
}

static bool act(const struct scene *scene, struct request request)
{
	if (list_act(&list, &request) || table_act(&table, request))
		return true;
	if (request.action == ACTION_FOLD_ALL)
		fold_all();
	else if (request.action == ACTION_GROUP_BY)
		group_by_next();
	else if (request.action == ACTION_LAYOUT)
		shows_limits = !shows_limits;
	else
		return nr_rows && act_on_row(scene, &rows[list.index], request.action);
	return true;
}

static bool applies(const struct scene *scene)
{
	return scene->interval && !scene->interval->machine->raw_dumps;
}

const struct view groups_view = {
	.name = "Groups",
	.applies = applies,
	.draw = draw,
	.act = act,
	.hints = { ACTION_OPEN, ACTION_GROUP_BY, ACTION_COMPARE, ACTION_LAYOUT, ACTION_SORT_RIGHT,
		   ACTION_UNFOLD },
	.how_to_fill =
		"Dumps of /proc/schedstat hold no tasks. To keep those too, use schedtop --record FILE.",
};
