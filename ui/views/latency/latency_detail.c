// SPDX-License-Identifier: MIT
/* All the waits of one process, or of the machine: culprits, worst waits and histogram. */
#include <stdlib.h>

#include "model/latency/latency_metrics.h"
#include "model/latency/victims.h"
#include "report/latency_phrases.h"
#include "ui/views/latency/latency_parts.h"
#include "ui/views/view.h"
#include "ui/widgets/table.h"

enum {
	MOST_WORST_WAITS = 20,
	CPU_WIDTH = 9
};

static struct page page;
static struct task_row wanted;
static bool wants_machine;

static void draw_worst_waits(const struct interval *interval, const struct task_row *process)
{
	const struct worst_waits *worst = &interval->latency.worst;

	for (size_t i = 0, shown = 0; i < worst->count && shown < MOST_WORST_WAITS; i++) {
		struct pen pen;

		if (process && !victim_had_wait(process, &worst->items[i]))
			continue;
		if (!shown++)
			page_heading(&page, "Worst waits, and who held the CPU meanwhile");
		page_paragraph(&page, STYLE_PLAIN, "", "%s",
			       phrase_worst_wait(&worst->items[i]).text);
		pen = page_line(&page);
		pen_take(&pen, 2);
		draw_wait_strip(pen, &worst->items[i]);
	}
}

static void draw_cpus(const struct scene *scene)
{
	struct column columns[NR_LATENCY_METRICS];
	struct table table = { 0 };
	struct pen pen;

	for (int i = 0; i < NR_LATENCY_METRICS; i++)
		columns[i] = (struct column){ .metric = &latency_metrics[i] };
	table_choose(&table, columns, NR_LATENCY_METRICS, NULL, page.area.width - CPU_WIDTH);
	pen = page_heading(&page, "%-*s", CPU_WIDTH, "Ended on");
	table_draw_headings(&table, scene, &pen);
	for (size_t i = 0; i < scene->interval->nr_cpus; i++) {
		const int cpu = scene->interval->cpus[i].id;
		const struct latency waits = { .waits = *latency_of_cpu(scene->interval, cpu) };

		pen = page_line(&page);
		pen_printf(&pen, STYLE_PLAIN, "CPU %-*d", CPU_WIDTH - 4, cpu);
		table_draw_row(
			&table, scene, &pen,
			&(struct latency_subject){ scene->interval, latency_summarize(&waits) });
	}
}

static void draw_machine(const struct scene *scene)
{
	struct latency latency = latency_of_machine(scene->interval);

	page_heading(&page, "All tasks");
	page_waits(&page, scene->interval, &latency.waits);
	draw_cpus(scene);
	draw_worst_waits(scene->interval, NULL);
	latency_free(&latency);
}

static void draw_process(const struct scene *scene)
{
	struct latency latency;
	struct pen pen;

	wanted.interval = scene->interval;
	latency = task_row_latency(&wanted);
	pen = page_heading(&page, "%s", wanted.task.comm);
	if (!task_is_gathered_by_name(&wanted.task))
		pen_printf(&pen, STYLE_FAINT, "  process %d", wanted.task.pid);
	if (!latency.waits.count && !latency.delayed_by.count)
		page_paragraph(&page, STYLE_FAINT, "",
			       "It did not wait in this interval. m adds intervals up.");
	page_culprits(&page, &latency);
	draw_worst_waits(scene->interval, &wanted);
	page_waits(&page, scene->interval, &latency.waits);
	latency_free(&latency);
}

static void draw(const struct scene *scene, struct area area)
{
	page_begin(&page, area);
	if (wants_machine)
		draw_machine(scene);
	else
		draw_process(scene);
	page_end(&page);
}

void latency_detail_open(const struct task_row *process)
{
	static const struct view view = { .name = "Waits",
					  .applies = scene_has_interval,
					  .draw = draw,
					  .page = &page,
					  .hints = { ACTION_BACK, ACTION_DOWN } };

	wants_machine = !process;
	if (process)
		wanted = *process;
	views_open(&view);
}
