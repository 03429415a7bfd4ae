// SPDX-License-Identifier: MIT
/* Who waited, ranked by tail; and for the one at the cursor: when, behind whom, and how long. */
#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"
#include "collect/latency/collector.h"
#include "model/groups/cgroup_path.h"
#include "model/latency/latency_metrics.h"
#include "model/latency/victims.h"
#include "model/metrics/cpu_metrics.h"
#include "model/metrics/task_metrics.h"
#include "report/latency_phrases.h"
#include "report/phrases.h"
#include "ui/views/latency/latency_parts.h"
#include "ui/views/view.h"
#include "ui/widgets/legend.h"
#include "ui/widgets/list.h"
#include "ui/widgets/table.h"

enum {
	ID_WIDTH = 8,
	DELAYED_BY_WIDTH = 22,
	LEAST_LIST_HEIGHT = 4,
	LEAST_CHART_HEIGHT = 4,
	MOST_WORST_WAITS = 5,
	WAIT_TEXT_WIDTH = 64
};

static const struct column timed_columns[] = {
	{ .metric = &task_metrics[TASK_WAITING], .rank = 1 },
	{ .metric = &task_latency_metrics[LATENCY_COUNT], .rank = 2 },
	{ .metric = &task_latency_metrics[LATENCY_P50], .rank = 3 },
	{ .metric = &task_latency_metrics[LATENCY_P99] },
	{ .metric = &task_latency_metrics[LATENCY_P999], .rank = 4 },
	{ .metric = &task_latency_metrics[LATENCY_MAX] },
};
static const struct column polled_columns[] = {
	{ .metric = &task_metrics[TASK_CPU], .rank = 1 },
	{ .metric = &task_metrics[TASK_WAITING] },
	{ .metric = &task_metrics[TASK_MEAN_WAIT] },
};

static struct task_rows victims;
static const void **order;
static struct list list;
static struct table table;
static int name_width;

static const struct task_row *victim_at(int index)
{
	return order[index];
}

static uint64_t key_of(const void *rows, int index)
{
	(void)rows;
	return task_process_key(&victim_at(index)->task);
}

static void rank(const struct interval *interval)
{
	free(victims.rows);
	victims = victims_rank(interval);
	order = xreallocarray((void *)order, victims.count, sizeof(*order));
	for (size_t i = 0; i < victims.count; i++)
		order[i] = &victims.rows[i];
	table_sort(&table, order, victims.count);
}

static void draw_headings(const struct scene *scene, struct pen pen, bool timed)
{
	name_width = CLAMP(pen.room / 6, 16, 32);
	table_choose(&table, timed ? timed_columns : polled_columns,
		     timed ? ARRAY_SIZE(timed_columns) : ARRAY_SIZE(polled_columns), NULL,
		     pen.room - ID_WIDTH - name_width - DELAYED_BY_WIDTH);
	pen_figure(&pen, STYLE_STRONG, ID_WIDTH - 1, "PID");
	pen_label(&pen, STYLE_STRONG, name_width + 1, " TASK");
	table_draw_headings(&table, scene, &pen);
	pen_text(&pen, STYLE_STRONG, "  delayed by");
	legend_add("delayed by", DELAYED_BY_MEANING);
}

static void draw_line(const void *scene, int index, struct pen pen)
{
	const struct task_row *row = victim_at(index);
	struct short_string id = { "-" };
	struct pen name;

	if (!task_is_gathered_by_name(&row->task) || row->nr_threads == 1)
		snprintf(id.text, sizeof(id.text), "%d", row->task.pid);
	pen_figure(&pen, STYLE_PLAIN, ID_WIDTH - 1, id.text);
	pen_take(&pen, 1);
	name = pen_take(&pen, name_width);
	pen_text(&name, row->task.kernel ? STYLE_FAINT : STYLE_PLAIN, row->task.comm);
	pen_text(&name, STYLE_FAINT, phrase_headcount(row, "×").text);
	table_draw_row(&table, scene, &pen, row);
	pen_take(&pen, 2);
	draw_main_culprit(pen, &row->waits);
}

static void draw_title(struct pen pen, const struct task_row *row, const char *caption)
{
	const char *cgroup = row->task.cgroup;

	pen_text(&pen, STYLE_FAINT, "── ");
	pen_text(&pen, STYLE_STRONG, row->task.comm);
	if (cgroup && cgroup[1])
		pen_printf(&pen, STYLE_FAINT, " in %s", cgroup_label(cgroup).text);
	pen_printf(&pen, STYLE_FAINT, "%s%s ", caption[0] ? "; " : "", caption);
	pen_repeat(&pen, STYLE_FAINT, L'─', pen.room);
}

static void draw_culprits(struct area area, const struct task_row *row)
{
	struct latency latency = task_row_latency(row);
	struct culprits named =
		culprits_by_name(latency.delayed_by.items, latency.delayed_by.count);
	struct pen pen = pen_top(&area);

	pen_text(&pen, STYLE_STRONG, "delayed by");
	for (size_t i = 0; i < named.count && area.height; i++)
		draw_culprit(pen_top(&area), &row->waits, &named.items[i]);
	culprits_free(&named);
	latency_free(&latency);
}

static void draw_wait_text(struct pen pen, const struct worst_wait *wait)
{
	pen_figure(&pen, STYLE_STRONG, 6, format_number(seconds(wait->wait_ns), UNIT_SECONDS).text);
	pen_printf(&pen, STYLE_PLAIN, " until %s on CPU %d, %s", phrase_wait_time(wait).text,
		   wait->cpu, phrase_wait_cause(wait).text);
}

/* A narrow screen has each strip under its wait. */
static void draw_worst_waits(struct area area, const struct task_row *row)
{
	const struct worst_waits *worst = &row->interval->latency.worst;
	const int lines = area.width >= 2 * WAIT_TEXT_WIDTH ? 1 : 2;

	legend_add("worst",
		   "its longest waits, each with who held the CPU from its start to its end");
	for (size_t i = 0, shown = 0; i < worst->count && area.height >= lines; i++) {
		struct pen pen;

		if (!victim_had_wait(row, &worst->items[i]))
			continue;
		pen = pen_top(&area);
		pen_label(&pen, STYLE_FAINT, 6, shown++ ? "" : "worst");
		draw_wait_text(lines == 1 ? pen_take(&pen, WAIT_TEXT_WIDTH) : pen,
			       &worst->items[i]);
		if (lines == 2) {
			pen = pen_top(&area);
			pen_take(&pen, 6);
		}
		draw_wait_strip(pen, &worst->items[i]);
	}
}

static void draw_victim(const struct scene *scene, struct area area, const struct task_row *row)
{
	struct area charts;

	if (latency_why_missing(scene->interval)) {
		draw_title(pen_top(&area), row, "");
		draw_culprits(area, row);
		return;
	}
	draw_title(pen_top(&area), row, heat_map_caption(scene, area.width / 2).text);
	charts = area_take_top(&area, MIN(area.height - 2, HEAT_ROWS));
	charts.width /= 2;
	draw_heat_map(scene, charts, heat_key(&row->task));
	charts.x += charts.width + 2;
	charts.width -= 2;
	draw_culprits(charts, row);
	draw_worst_waits(area, row);
}

static void draw_why_estimated(const struct scene *scene, struct pen pen)
{
	const char *no_bpf = scene->live ? latency_why_no_bpf(&scene->live->collection) : NULL;

	pen_text(&pen, STYLE_FAINT, "~ from polls. ");
	if (no_bpf)
		pen_printf(&pen, STYLE_WARNING, "No p99 or max: %s", no_bpf);
	else if (!scene->live)
		pen_text(&pen, STYLE_FAINT,
			 "Record with --latency for p99, max and the worst waits.");
	else if (!scene->live->plan.exact)
		pen_text(&pen, STYLE_FAINT, "x times every wait with BPF, which takes root.");
}

static void draw_machine(const struct interval *interval, struct pen pen)
{
	struct latency machine = latency_of_machine(interval);
	const struct latency_subject all = { interval, latency_summarize(&machine) };
	const struct value lost = metric_value(&system_metrics[SYSTEM_LOST_RECORDS], interval);

	if (value_or(lost, 0) > 0)
		pen_printf(&pen, STYLE_WARNING, "%s events lost. ",
			   format_value(lost, UNIT_COUNT).text);
	pen_printf(&pen, STYLE_FAINT,
		   "All tasks: %s waits, p99 %s, max %s. The hooks take %s of a CPU.",
		   metric_format(&latency_metrics[LATENCY_COUNT], &all).text,
		   metric_format(&latency_metrics[LATENCY_P99], &all).text,
		   metric_format(&latency_metrics[LATENCY_MAX], &all).text,
		   metric_format(&system_metrics[SYSTEM_EXACT_COST], interval).text);
	latency_free(&machine);
}

static void draw(const struct scene *scene, struct area area)
{
	const bool timed = !latency_why_missing(scene->interval);
	struct area below = { 0 };
	int room;

	rank(scene->interval);
	draw_headings(scene, pen_top(&area), timed);
	if (timed)
		draw_machine(scene->interval, pen_bottom(&area));
	else
		draw_why_estimated(scene, pen_bottom(&area));
	room = MIN(area.height - MAX(LEAST_LIST_HEIGHT, area.height / 3),
		   1 + HEAT_ROWS + (timed ? MOST_WORST_WAITS + 1 : 0));
	if (victims.count && room > LEAST_CHART_HEIGHT + 2)
		below = area_take_bottom(&area, room);
	list_update(&list, area, NULL, victims.count, key_of);
	list_draw(&list, draw_line, scene);
	if (below.height) {
		draw_victim(scene, below, victim_at(list.index));
	} else if (!victims.count) {
		struct pen pen = pen_top(&area);

		pen_text(&pen, STYLE_FAINT,
			 phrase_none_seen(scene->interval, "No task waited").text);
	}
}

static bool act(const struct scene *scene, struct request request)
{
	if (list_act(&list, &request) || table_act(&table, request))
		return true;
	if (request.action == ACTION_OPEN && victims.count)
		latency_detail_open(victim_at(list.index));
	else if (request.action == ACTION_LAYOUT && !latency_why_missing(scene->interval))
		latency_detail_open(NULL);
	else
		return false;
	return true;
}

static bool applies(const struct scene *scene)
{
	return scene->interval && !scene->interval->machine->raw_dumps;
}

const struct view latency_view = {
	.name = "Latency",
	.applies = applies,
	.draw = draw,
	.act = act,
	.hints = { ACTION_OPEN, ACTION_LAYOUT, ACTION_SORT_RIGHT },
	.how_to_fill =
		"Dumps of /proc/schedstat hold no tasks. To keep their waits, use schedtop --latency --record FILE.",
};
