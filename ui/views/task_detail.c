// SPDX-License-Identifier: MIT
/* All that is known about one thread or process. */
#include <stdlib.h>

#include "base/buffer.h"
#include "base/text.h"
#include "model/metrics/task_metrics.h"
#include "report/phrases.h"
#include "ui/views/latency/latency_parts.h"
#include "ui/views/view.h"
#include "ui/widgets/charts.h"
#include "ui/widgets/page.h"

static struct page page;
static struct task_row wanted;
static bool wants_process;

static bool is_wanted(const struct task *task)
{
	if (wants_process)
		return task_row_includes(&wanted, task);
	return task->tid == wanted.task.tid && task->start_ticks == wanted.task.start_ticks;
}

static void draw_constraints(const struct task_row *row)
{
	const struct task *task = &row->task;
	struct buffer list = { 0 };

	if (task->short_lived) {
		page_paragraph(
			&page, STYLE_FAINT, "",
			task->exited_threads
				? "What the process's CPU clock gained beyond its living threads. Polls know only that time."
				: "No poll saw it run, so only what --exact saw of it is known.");
		return;
	}
	if (row->nr_threads > 1)
		page_paragraph(&page, STYLE_PLAIN, "threads  ",
			       "%u ran or waited; the next lines are the busiest one's",
			       row->nr_threads);
	page_paragraph(&page, STYLE_PLAIN, "state    ", "%c, last on CPU %d",
		       task->state ? task->state : '?', task->cpu);
	page_paragraph(&page, STYLE_PLAIN, "policy   ", "%s", phrase_policy(task).text);
	page_paragraph(&page, STYLE_PLAIN, "allowed  ", "%s",
		       task->affinity ? cpumask_list(task->affinity, &list)
				      : phrase_affinity(row).text);
	page_paragraph(&page, STYLE_PLAIN, "cgroup   ", "%s",
		       task->cgroup ? task->cgroup : "unknown");
	buffer_free(&list);
}

static void draw_place(const struct scene *scene, const struct placement *place)
{
	const struct value share = runner_share(scene->interval, place);
	struct pen pen = page_line(&page);

	pen_printf(&pen, STYLE_PLAIN, "CPU %-5d", place->cpu);
	pen_figure(
		&pen, STYLE_PLAIN, 8,
		format_value(value_estimate(seconds(place->run_ns), place->estimate), UNIT_SECONDS)
			.text);
	pen_figure(&pen, STYLE_PLAIN, 8, format_value(share, UNIT_PERCENT).text);
	pen_take(&pen, 2);
	chart_bar(&pen, STYLE_CALM, 40, value_or(share, 0) / 100);
}

static void draw_places(const struct scene *scene)
{
	const struct placement *on = scene->runners.placements, *end = on + scene->runners.count;
	bool estimated = false;

	page_heading(&page, "Where it ran");
	while (on < end) {
		struct placement sum = { .cpu = on->cpu };

		for (; on < end && on->cpu == sum.cpu; on++) {
			if (!is_wanted(&scene->interval->tasks.tasks[on->task]))
				continue;
			sum.run_ns += on->run_ns;
			sum.estimate |= on->estimate;
		}
		if (sum.run_ns)
			draw_place(scene, &sum);
		estimated |= sum.estimate;
	}
	if (estimated)
		page_paragraph(&page, STYLE_FAINT, "",
			       "~ It moved, and polling cannot say when; --exact can.");
}

static void draw_quotas(const struct scene *scene, const char *cgroup)
{
	for (const struct quota *quota = scene->interval->quotas;
	     quota < scene->interval->quotas + scene->interval->nr_quotas; quota++) {
		if (!quota_applies(quota, cgroup))
			continue;
		page_heading(&page, "CPU quota of %s", quota->path);
		page_metrics(&page, quota_metrics, NR_QUOTA_METRICS, quota);
	}
}

static void draw_task(const struct scene *scene, const struct task_row *row)
{
	struct latency latency = wants_process ? task_row_latency(row) : (struct latency){ 0 };

	if (!wants_process)
		latency_merge(&latency, row->task.latency);
	draw_constraints(row);
	draw_places(scene);
	page_culprits(&page, &latency);
	draw_quotas(scene, row->task.cgroup);
	page_heading(&page, "Figures");
	page_metrics(&page, task_metrics, NR_TASK_METRICS, row);
	page_heading(&page, "Counts, over %s",
		     format_value(interval_elapsed_s(scene->interval), UNIT_SECONDS).text);
	page_metrics(&page, task_counters, NR_TASK_COUNTERS, row);
	page_waits(&page, scene->interval, &latency.waits);
	latency_free(&latency);
}

static void draw(const struct scene *scene, struct area area)
{
	const struct task_rows rows = wants_process ? task_rows_by_process(scene->interval)
						    : task_rows_by_thread(scene->interval);
	size_t at = 0;
	struct pen pen;

	while (at < rows.count && !is_wanted(&rows.rows[at].task))
		at++;
	page_begin(&page, area);
	pen = page_heading(&page, "%s",
			   at < rows.count ? rows.rows[at].task.comm : wanted.task.comm);
	if (wants_process)
		pen_printf(&pen, STYLE_FAINT, "  process %d", wanted.task.pid);
	else
		pen_printf(&pen, STYLE_FAINT, "  thread %d of process %d", wanted.task.tid,
			   wanted.task.pid);
	if (at < rows.count)
		draw_task(scene, &rows.rows[at]);
	else
		page_paragraph(&page, STYLE_FAINT, "",
			       "It neither ran nor waited in this interval. m adds intervals up.");
	page_end(&page);
	free(rows.rows);
}

void task_detail_open(const struct task_row *row, bool whole_process)
{
	static const struct view view = {
		.name = "Task",
		.applies = scene_has_interval,
		.draw = draw,
		.page = &page,
		.hints = { ACTION_BACK, ACTION_DOWN },
	};

	wanted = *row;
	wants_process = whole_process;

	views_open(&view);
}
