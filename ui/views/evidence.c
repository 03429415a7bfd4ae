// SPDX-License-Identifier: MIT
/* One finding, over the live figures of the CPUs and tasks that it is about. */
#include <string.h>

#include "base/text.h"
#include "model/metrics/task_metrics.h"
#include "report/phrases.h"
#include "ui/views/cpus/parts.h"
#include "ui/views/domain_parts.h"
#include "ui/views/view.h"

enum {
	MOST_CPUS = 16
};

static struct page page;
static struct finding shown; /* a copy, which stays when the problem goes */

static void draw_task(const struct scene *scene, const struct finding_task *task)
{
	static const enum task_metric metrics[] = { TASK_CPU, TASK_WAITING, TASK_MEAN_WAIT };
	const struct task_table *table = &scene->interval->tasks;
	struct task_row row = { .interval = scene->interval, .nr_threads = 1 };
	struct pen pen = page_line(&page);
	size_t at;

	pen_printf(&pen, STYLE_PLAIN, "%7d  ", task->tid);
	pen_label(&pen, STYLE_PLAIN, 16, task->comm);
	if (!map_get(&table->by_tid, (uint64_t)task->tid, &at)) {
		pen_text(&pen, STYLE_FAINT, " not seen in this interval");
		return;
	}
	row.task = table->tasks[at];
	for (size_t i = 0; i < ARRAY_SIZE(metrics); i++)
		pen_figure(&pen, STYLE_PLAIN, metric_width(&task_metrics[metrics[i]]),
			   metric_format(&task_metrics[metrics[i]], &row).text);
	pen_printf(&pen, STYLE_PLAIN, "%4d  %-8s %-10s %s", row.task.cpu,
		   phrase_affinity(&row).text, phrase_policy(&row.task).text,
		   row.task.cgroup ? row.task.cgroup : "");
}

static void draw_tasks(const struct scene *scene)
{
	struct pen pen;

	if (!shown.nr_tasks)
		return;
	pen = page_heading(&page, "%-25s", "Tasks");
	pen_printf(&pen, STYLE_FAINT, "%7s%8s%10s%4s  %-8s %-10s %s", "CPU", "waiting", "mean wait",
		   "on", "allowed", "policy", "cgroup");
	for (size_t i = 0; i < shown.nr_tasks; i++)
		draw_task(scene, &shown.tasks[i]);
}

static void draw_cpus(const struct scene *scene)
{
	const struct cpu_interval *first = NULL;
	int count = 0;

	cpumask_for_each(id, &shown.cpus) {
		const struct cpu_interval *cpu = interval_cpu(scene->interval, id);

		if (!cpu || count++ >= MOST_CPUS)
			continue;
		if (!first) {
			page_heading(&page, "CPUs");
			first = cpu;
		}
		draw_cpu_in_brief(scene, page_line(&page), cpu);
	}
	if (count > MOST_CPUS)
		page_paragraph(&page, STYLE_FAINT, "", "and %d more", count - MOST_CPUS);
	if (first)
		page_cpu_domains(&page, scene, first);
}

static bool refresh_finding(const struct scene *scene)
{
	for (size_t i = 0; i < scene_nr_findings(scene); i++) {
		if (findings_match(scene_finding(scene, i), &shown)) {
			shown = *scene_finding(scene, i);
			return shown.age_s == 0;
		}
	}
	return false;
}

static void draw_figures(const struct scene *scene)
{
	const struct cgroup_interval *quota;

	draw_tasks(scene);
	for (size_t i = 0; (quota = cgroup_table_quota(&scene->interval->cgroups, i)); i++) {
		if (strcmp(quota->path, shown.cgroup) != 0)
			continue;
		page_heading(&page, "CPU quota of %s", quota->path);
		page_metrics(&page, quota_metrics, NR_QUOTA_METRICS, quota);
	}
	draw_cpus(scene);
}

/* Findings are about the whole machine, so their evidence takes in what -C and -p left out. */
static void draw_unselected_figures(const struct scene *scene)
{
	const struct interval *selected = scene->interval;
	struct interval interval;
	struct scene whole_machine = { .interval = &interval };

	if (scene->log) {
		page_line(&page);
		page_paragraph(
			&page, STYLE_FAINT, "",
			"The range holds only what -C and -p select; unmark it to see the figures.");
		return;
	}
	interval_make(&interval, selected->machine, selected->first, selected->last);
	scene_complete(&whole_machine);
	draw_figures(&whole_machine);
	scene_free(&whole_machine);
	interval_free(&interval);
}

static void draw(const struct scene *scene, struct area area)
{
	const bool holds = refresh_finding(scene);
	struct pen pen;

	page_begin(&page, area);
	pen = page_heading(&page, "Evidence: %s", finding_kinds[shown.id].name);
	pen_text(&pen, STYLE_CALM, holds ? "" : "  no longer holds; this is what it said");
	page_finding(&page, &shown);
	if (scene->selection->cpus || selection_names_tasks(scene->selection))
		draw_unselected_figures(scene);
	else
		draw_figures(scene);
	page_end(&page);
}

void finding_detail_open(const struct finding *finding)
{
	static const struct view view = {
		.name = "Evidence",
		.applies = scene_has_interval,
		.draw = draw,
		.page = &page,
		.hints = { ACTION_BACK, ACTION_DOWN },
	};

	shown = *finding;

	views_open(&view);
}
