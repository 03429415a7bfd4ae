// SPDX-License-Identifier: MIT
/* All that is known about one group: its processes, where they ran, and its limits. */
#include <stdlib.h>

#include "base/buffer.h"
#include "model/groups/group_metrics.h"
#include "model/metrics/task_metrics.h"
#include "report/phrases.h"
#include "ui/views/latency/latency_parts.h"
#include "ui/views/places.h"
#include "ui/views/view.h"

enum {
	PROCESSES_SHOWN = 6,
	PID_WIDTH = 7
};

static struct page page;
static struct group_choice wanted;

struct found {
	const struct groups *groups;
	const struct group *group;
};

static bool is_member(const struct task *task, const void *context)
{
	const struct found *found = context;

	return group_contains(found->group, groups_find_task(found->groups, task));
}

static void draw_description(const struct group *group)
{
	const struct cpumask *allowed = group_allowed_cpus(group);
	struct buffer list = { 0 };

	if (group->by == GROUP_BY_CGROUP)
		page_paragraph(&page, STYLE_PLAIN, "path     ", "%s", group->name);
	if (allowed)
		page_paragraph(&page, STYLE_PLAIN, "allowed  ", "%s", cpumask_list(allowed, &list));
	if (group->cgroup && group->cgroup->settings.idle)
		page_paragraph(&page, STYLE_PLAIN, "cpu.idle ",
			       "set, so it runs only when its siblings do not want to");
	if (group->process && group->process->cmdline)
		page_paragraph(&page, STYLE_PLAIN, "command  ", "%s", group->process->cmdline);
	buffer_free(&list);
}

static void draw_process(const struct task_row *row, const struct metric *const *columns,
			 size_t nr_columns)
{
	const struct process_info *process = row->task.process;
	struct pen pen = page_line(&page);

	pen_printf(&pen, STYLE_PLAIN, "%*d", PID_WIDTH, row->task.pid);
	for (size_t i = 0; i < nr_columns; i++)
		pen_figure(&pen, style_of_value(metric_value(columns[i], row)),
			   metric_width(columns[i]), metric_format(columns[i], row).text);
	pen_take(&pen, 2);
	pen_label(&pen, STYLE_PLAIN, 9, process ? process->user : "");
	pen_printf(&pen, STYLE_PLAIN, " %s", task_command(&row->task));
	pen_text(&pen, STYLE_FAINT, phrase_headcount(row, "×").text);
}

static void draw_processes(const struct scene *scene, const struct found *found)
{
	const struct metric *const columns[] = { &task_metrics[TASK_CPU],
						 &task_metrics[TASK_WAITING],
						 &task_metrics[TASK_MEAN_WAIT] };
	const struct task_rows rows = task_rows_by_process(scene->interval);
	struct pen pen = page_heading(&page, "%*s", PID_WIDTH, "PID");
	size_t count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		pen_figure(&pen, STYLE_STRONG, metric_width(columns[i]), columns[i]->heading);
	pen_text(&pen, STYLE_STRONG, "  user      command");
	for (size_t i = 0; i < rows.count; i++)
		if (is_member(&rows.rows[i].task, found) && count++ < PROCESSES_SHOWN)
			draw_process(&rows.rows[i], columns, ARRAY_SIZE(columns));
	if (count > PROCESSES_SHOWN)
		page_paragraph(&page, STYLE_FAINT, "", "and %zu more: Enter lists them all",
			       count - PROCESSES_SHOWN);
	if (found->group->threads_missed)
		page_paragraph(&page, STYLE_FAINT, "",
			       "Some tasks came and went between polls, and are not listed.");
	free(rows.rows);
}

static void draw(const struct scene *scene, struct area area)
{
	struct groups groups = groups_make(scene->interval, wanted.by);
	const struct found found = { &groups, groups_find(&groups, wanted.key) };
	struct pen pen;

	page_begin(&page, area);
	pen = page_heading(&page, "%s", wanted.label.text);
	pen_printf(&pen, STYLE_FAINT, "  by %s", grouping_names[wanted.by]);
	if (found.group) {
		draw_description(found.group);
		draw_processes(scene, &found);
		places_draw(&page, scene, is_member, &found);
		page_culprits(&page, &found.group->latency);
		page_heading(&page, "Figures");
		page_metrics(&page, group_metrics, group_nr_metrics(wanted.by), found.group);
		page_waits(&page, scene->interval, &found.group->latency.waits);
	} else {
		page_paragraph(&page, STYLE_FAINT, "", "%s m adds intervals up.",
			       phrase_none_seen(scene->interval, "It neither ran nor waited").text);
	}
	page_end(&page);
	groups_free(&groups);
}

static bool act(const struct scene *scene, struct request request)
{
	(void)scene;
	if (request.action == ACTION_OPEN)
		tasks_view_show_group(&wanted);
	return request.action == ACTION_OPEN;
}

void group_detail_open(const struct group *group)
{
	static const struct view view = { .name = "Group",
					  .applies = scene_has_interval,
					  .draw = draw,
					  .act = act,
					  .page = &page,
					  .hints = { ACTION_OPEN, ACTION_BACK, ACTION_DOWN } };

	wanted = (struct group_choice){ group->by, group->key, group_label(group) };
	views_open(&view);
}
