// SPDX-License-Identifier: MIT
/* All that is known about one thread or process. */
#include <stdlib.h>

#include "base/buffer.h"
#include "base/text.h"
#include "model/metrics/task_metrics.h"
#include "report/phrases.h"
#include "ui/views/latency/latency_parts.h"
#include "ui/views/places.h"
#include "ui/views/view.h"
#include "ui/widgets/page.h"

static struct page page;
static struct task_row wanted;
static bool wants_process;

static bool is_wanted(const struct task *task, const void *unused)
{
	(void)unused;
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
				: "No poll saw it run, so only what --latency saw of it is known.");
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

static void draw_process(const struct task *task)
{
	const struct process_info *process = task->process;

	if (!process)
		return;
	page_paragraph(&page, STYLE_PLAIN, "command  ", "%s", task_command(task));
	page_paragraph(&page, STYLE_PLAIN, "user     ", "%s", process->user);
	if (process->parent && process->parent->pid == process->ppid)
		page_paragraph(&page, STYLE_PLAIN, "parent   ", "%s %d", process->parent->name,
			       process->ppid);
	else if (process->parent)
		page_paragraph(&page, STYLE_PLAIN, "parent   ",
			       "%d, since it was orphaned; it descends from %s %d", process->ppid,
			       process->parent->name, process->parent->pid);
}

static void draw_quotas(const struct scene *scene, const char *cgroup)
{
	const struct cgroup_interval *quota;

	for (size_t i = 0; (quota = cgroup_table_quota(&scene->interval->cgroups, i)); i++) {
		if (!cgroup_contains(quota->path, cgroup))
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
	draw_process(&row->task);
	draw_constraints(row);
	places_draw(&page, scene, is_wanted, NULL);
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

	while (at < rows.count && !is_wanted(&rows.rows[at].task, NULL))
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
		page_paragraph(&page, STYLE_FAINT, "", "%s m adds intervals up.",
			       phrase_none_seen(scene->interval, "It neither ran nor waited").text);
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
