// SPDX-License-Identifier: MIT
#include "ui/views/cpus/parts.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "model/metrics/cpu_metrics.h"
#include "model/metrics/task_metrics.h"
#include "report/phrases.h"
#include "ui/widgets/charts.h"
#include "ui/widgets/legend.h"

void draw_busy_bar(struct pen *pen, int width, const struct cpu_interval *cpu)
{
	chart_bar(pen, style_of_cpus(cpu), width, value_or(cpu_value(cpu, CPU_BUSY), NAN) / 100);
}

void draw_top_runner(const struct scene *scene, struct pen *pen, int cpu)
{
	const struct runners runners = runners_on(scene->runners, cpu);
	const struct task *tasks = scene->interval->tasks.tasks;
	struct value all = value_of(0);
	struct short_string tail = { "" };
	struct pen name;
	int count = 0;

	for (const struct placement *on = runners.placements;
	     on < ARRAY_END(runners.placements, runners.count); on++) {
		if (strcmp(tasks[on->task].comm, tasks[runners.placements->task].comm) != 0)
			continue;
		all.number = MIN(all.number + value_or(runner_share(scene->interval, on), 0), 100);
		all.estimate |= value_is_rough(runner_share(scene->interval, on));
		count++;
	}
	if (!count)
		return;
	if (count > 1)
		TEXT_APPEND(tail.text, " ×%d", count);
	TEXT_APPEND(tail.text, " %s", scene_format(scene, all, UNIT_PERCENT).text);
	if (pen->room < text_width(tail.text) + 4)
		return;
	name = pen_take(pen, MIN(text_width(tasks[runners.placements->task].comm),
				 pen->room - text_width(tail.text)));
	pen_text(&name, STYLE_PLAIN, tasks[runners.placements->task].comm);
	pen_text(pen, STYLE_FAINT, tail.text);
}

void draw_cpu_in_brief(const struct scene *scene, struct pen pen, const struct cpu_interval *cpu)
{
	pen_printf(&pen, STYLE_STRONG, "CPU %-4d", cpu->id);
	for (const struct metric *metric = cpu_metrics; metric <= &cpu_metrics[CPU_MEAN_WAIT];
	     metric++) {
		legend_add_metric(NULL, metric);
		pen_printf(&pen, STYLE_FAINT, " %s ", metric->heading);
		pen_label(&pen, STYLE_PLAIN, 7, scene_format_metric(scene, metric, cpu).text);
	}
	draw_top_runner(scene, &pen, cpu->id);
}

static void draw_runner(const struct scene *scene, struct pen pen, const struct placement *on)
{
	const struct task_row row = { .task = scene->interval->tasks.tasks[on->task],
				      .interval = scene->interval,
				      .nr_threads = 1 };
	struct short_string tid = { "" };

	TEXT_APPEND(tid.text, "%d", row.task.tid);
	pen_figure(&pen, STYLE_PLAIN, 8, tid.text);
	pen_figure(&pen, STYLE_PLAIN, 8,
		   format_value(runner_share(scene->interval, on), UNIT_PERCENT).text);
	pen_figure(
		&pen, STYLE_PLAIN, 9,
		format_value(value_estimate(seconds(on->run_ns), on->estimate), UNIT_SECONDS).text);
	pen_figure(&pen, STYLE_PLAIN, 8, metric_format(&task_metrics[TASK_WAITING], &row).text);
	pen_take(&pen, 2);
	pen_label(&pen, STYLE_PLAIN, 11, phrase_policy(&row.task).text);
	pen_label(&pen, STYLE_PLAIN, 10, phrase_affinity(&row).text);
	pen_text(&pen, STYLE_PLAIN, row.task.comm);
}

void page_runners(struct page *page, const struct scene *scene, int cpu, size_t most)
{
	const struct runners runners = runners_on(scene->runners, cpu);
	const struct value unseen = cpu_value(interval_cpu(scene->interval, cpu), CPU_UNATTRIBUTED);
	struct pen pen;

	if (scene->interval->no_tasks) {
		page_paragraph(page, STYLE_FAINT, "", "Unavailable, as %s.",
			       reasons[scene->interval->no_tasks].sentence);
		return;
	}
	pen = page_line(page);
	pen_printf(&pen, STYLE_FAINT, "%8s%8s%9s%8s  %-11s%-10s%s", "TID", "CPU", "CPU time",
		   "waiting", "policy", "allowed", "task");
	for (size_t i = 0; i < MIN(runners.count, most); i++) {
		pen = page_line(page);
		if (pen.room)
			draw_runner(scene, pen, &runners.placements[i]);
	}
	if (runners.count > most)
		page_paragraph(page, STYLE_FAINT, "  ", "and %zu more", runners.count - most);
	if (value_or(unseen, 0) <= 0 || selection_names_tasks(scene->selection))
		return;
	pen = page_line(page);
	pen_figure(&pen, STYLE_FAINT, 16, format_value(unseen, UNIT_PERCENT).text);
	pen_take(&pen, 19);
	pen_text(&pen, STYLE_FAINT, unattributed_name(scene->interval));
}

void draw_finding_name(struct pen *pen, const struct finding *finding)
{
	if (finding->age_s > 0)
		pen_printf(pen, STYLE_FAINT, "! %s, %s ago: ", finding_kinds[finding->id].name,
			   format_number(finding->age_s, UNIT_SECONDS).text);
	else
		pen_printf(pen, STYLE_ALARM, "! %s: ", finding_kinds[finding->id].name);
}

void page_finding(struct page *page, const struct finding *finding)
{
	page_paragraph(page, STYLE_WARNING, "!    ", "%s", finding->summary);
	page_paragraph(page, STYLE_PLAIN, "Why  ", "%s", finding->evidence);
	page_paragraph(page, STYLE_PLAIN, "Try  ", "%s", finding->advice);
	page_paragraph(page, STYLE_ACCENT, "     ", "%s", finding->command);
}
