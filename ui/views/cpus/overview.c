// SPDX-License-Identifier: MIT
#include "ui/views/cpus/overview.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "model/groups/group_metrics.h"
#include "model/metrics/domain_metrics.h"
#include "model/metrics/summary.h"
#include "model/metrics/task_metrics.h"
#include "report/latency_phrases.h"
#include "ui/views/cpus/parts.h"
#include "ui/views/domain_parts.h"
#include "ui/views/latency/latency_parts.h"
#include "ui/widgets/hotspots.h"
#include "ui/widgets/legend.h"

enum {
	MOST_HEIGHT = 14,
	MOST_FINDINGS = 4,
	NOTE_LINES = 2,
	SIDE_BY_SIDE = 150,
	LEVEL_WIDTH = 10,
	LEVELS_WIDTH = 74,
	CULPRIT_WIDTH = 22,
	GAP = 4,
	LEAST_UNATTRIBUTED_PCT = 20
};

#define COLUMN(metric, rank)                          \
	{                                             \
		&group_metrics[metric], rank, 0, NULL \
	}

static const struct column columns[] = { COLUMN(GROUP_WAITING, 0), COLUMN(GROUP_MEAN_WAIT, 3),
					 COLUMN(GROUP_P99, 1),	   COLUMN(GROUP_MAX, 2),
					 COLUMN(GROUP_CPU, 0),	   COLUMN(GROUP_THROTTLED, 4) };

static int levels_height(const struct scene *scene)
{
	const bool counted =
		scene->summary.nr_levels && !gap_in_domains(scene->interval, &scene->summary);

	return counted ? 2 + (int)scene->summary.nr_levels : 0;
}

int overview_height(const struct scene *scene, struct area area)
{
	const int most = MIN(area.height / 2, MOST_HEIGHT);

	if (!scene->interval->no_tasks)
		return most;
	return levels_height(scene) ? MIN(levels_height(scene) + 1, most) : 0;
}

static void draw_levels(const struct scene *scene, struct area area)
{
	struct table table = { 0 };
	struct pen pen = pen_top(&area);

	domain_columns_choose(&table, COLUMNS_OUTCOMES, NULL, area.width - LEVEL_WIDTH);
	pen_label(&pen, STYLE_STRONG, LEVEL_WIDTH, "BALANCING");
	table_draw_groups(&table, pen);
	pen = pen_top(&area);
	pen_take(&pen, LEVEL_WIDTH);
	table_draw_headings(&table, scene, &pen);
	for (size_t i = scene->summary.nr_levels; i-- > 0;) {
		const struct node node = { .domain = scene->summary.levels[i].domain };

		pen = pen_top(&area);
		pen_label(&pen, STYLE_PLAIN, LEVEL_WIDTH, domain_marked_label(&node.domain).text);
		table_draw_row(&table, scene, &pen, &node);
	}
}

static int by_waiting(const void *left, const void *right)
{
	const struct group *a = *(const struct group *const *)left,
			   *b = *(const struct group *const *)right;
	const double x = value_or(metric_value(&group_metrics[GROUP_WAITING], a), 0),
		     y = value_or(metric_value(&group_metrics[GROUP_WAITING], b), 0);

	return x != y ? ORDER(y, x) : ORDER(a->key, b->key);
}

/* A group that holds others would only repeat them. The caller frees the array. */
static const struct group **rank_lowest_groups(const struct groups *groups, size_t *count)
{
	const struct group **ranked = NULL;

	*count = 0;
	for (size_t i = 0; i < groups->count; i++)
		if (groups->all[i]->nr_own_threads)
			*ARRAY_APPEND(ranked, *count) = groups->all[i];
	ARRAY_SORT(ranked, *count, by_waiting);
	return ranked;
}

static void draw_group(const struct scene *scene, const struct table *table, struct pen pen,
		       const struct group *group, int name_width)
{
	struct pen name = pen_take(&pen, name_width);

	pen_text(&name, STYLE_PLAIN, group_label(group).text);
	if (group->by != GROUP_BY_NAME)
		pen_printf(&name, STYLE_FAINT, " %s", phrase_members(group, "×").text);
	else if (group->nr_processes > 1)
		pen_printf(&name, STYLE_FAINT, " ×%u", group->nr_processes);
	table_draw_row(table, scene, &pen, group);
	pen_printf(&pen, STYLE_PLAIN, "  %s", phrase_main_culprit(&group->waits).text);
}

/* A victim and its culprit often share a cgroup, such as a login's, but seldom a name. */
static enum group_by grouping_of(const struct scene *scene)
{
	return scene->selection->by == GROUP_BY_DEFAULT ? GROUP_BY_NAME : scene->selection->by;
}

static void draw_unattributed(const struct scene *scene, struct area *area)
{
	const struct value share = unattributed_pct(scene->interval);
	struct pen pen;

	if (value_or(share, 0) < LEAST_UNATTRIBUTED_PCT || area->height < 3 ||
	    selection_names_tasks(scene->selection))
		return;
	pen = pen_bottom(area);
	pen_printf(&pen, STYLE_FAINT, "%s used %s CPU more; their waits are unknown",
		   unattributed_name(scene->interval),
		   scene_format(scene, share, UNIT_PERCENT).text);
}

static void draw_who_waits(const struct scene *scene, struct area area)
{
	const int name_width = CLAMP(area.width / 4, 18, 40);
	struct groups groups = groups_make(scene->interval, grouping_of(scene));
	size_t count;
	const struct group **ranked = rank_lowest_groups(&groups, &count);
	struct pen pen = pen_top(&area);
	struct table table = { 0 };

	table_choose(&table, columns, ARRAY_SIZE(columns), count ? ranked[0] : NULL,
		     area.width - name_width - CULPRIT_WIDTH);
	pen_label(&pen, STYLE_STRONG, name_width, "WHO WAITS");
	table_draw_headings(&table, scene, &pen);
	pen_text(&pen, STYLE_STRONG, "  delayed by");
	legend_add("delayed by", DELAYED_BY_MEANING);
	draw_unattributed(scene, &area);
	for (size_t i = 0; i < count && area.height; i++)
		draw_group(scene, &table, pen_top(&area), ranked[i], name_width);
	free((void *)ranked);
	groups_free(&groups);
}

static void draw_note(struct area *area, const char *lead, const char *text, int most_lines)
{
	struct area lines = *area;
	struct pen pen = pen_on_row(lines, 0);

	pen_text(&pen, STYLE_FAINT, lead);
	lines = (struct area){ pen.x, pen.y, pen.room, most_lines };
	hotspot_add_area(area_take_top(area, draw_wrapped(lines, STYLE_PLAIN, text)),
			 ACTION_EVIDENCE, 0);
}

/* A command is shown whole or not at all, since a part of one may do something else. */
static void draw_command(struct area *area, const char *command)
{
	const char *indent = "       ";
	struct pen pen = pen_top(area);

	if ((int)(strlen(indent) + strlen(command)) <= pen.room)
		pen_printf(&pen, STYLE_ACCENT, "%s%s", indent, command);
	else
		pen_printf(&pen, STYLE_FAINT, "%sThe Findings view has the command.", indent);
}

/* The line above the view has the first finding's summary. Returns how many lines these took. */
static int draw_findings(const struct scene *scene, struct area area)
{
	const size_t count = scene_nr_findings(scene);
	const int height = area.height;
	/* The second finding comes first, then the cure, then further findings and the evidence. */
	const int most_others = CLAMP(height - NOTE_LINES, 1, MOST_FINDINGS);
	const bool has_command = count && scene_finding(scene, 0)->command[0];
	const int spare = height - MIN((int)count - 1, most_others) - has_command;

	if (count && spare > NOTE_LINES)
		draw_note(&area, "  Why  ", scene_finding(scene, 0)->evidence,
			  MIN(spare - NOTE_LINES, NOTE_LINES));
	if (count && spare > 0)
		draw_note(&area, "  Try  ", scene_finding(scene, 0)->advice,
			  MIN(spare, NOTE_LINES));
	if (has_command && spare > 0)
		draw_command(&area, scene_finding(scene, 0)->command);
	for (size_t i = 1; i < count && i <= MOST_FINDINGS && area.height; i++) {
		struct pen pen = pen_top(&area);

		draw_finding_name(&pen, scene_finding(scene, i));
		pen_text(&pen, STYLE_WARNING, scene_finding(scene, i)->summary);
	}
	return height - area.height;
}

void overview_draw(const struct scene *scene, struct area area)
{
	const int levels = levels_height(scene);
	struct area notes = area;

	if (area.height > LEAST_OVERVIEW + 1)
		area.height--;
	notes.height = MAX(area.height - LEAST_OVERVIEW, 0);
	if (scene->interval->no_tasks) {
		draw_levels(scene, area);
		return;
	}
	area_take_top(&area, draw_findings(scene, notes));
	if (levels && area.width >= SIDE_BY_SIDE) {
		area.width -= LEVELS_WIDTH + GAP;
		draw_levels(scene, (struct area){ area.x + area.width + GAP, area.y, LEVELS_WIDTH,
						  area.height });
	} else if (levels && area.height >= LEAST_OVERVIEW + levels) {
		draw_levels(scene, area_take_bottom(&area, levels));
	}
	draw_who_waits(scene, area);
}
