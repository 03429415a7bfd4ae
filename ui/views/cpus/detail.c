// SPDX-License-Identifier: MIT
/* All that is known about one CPU. */
#include <math.h>

#include "model/metrics/cpu_metrics.h"
#include "model/metrics/domain_metrics.h"
#include "ui/views/cpus/parts.h"
#include "ui/views/domain_parts.h"
#include "ui/views/view.h"
#include "ui/widgets/charts.h"

enum {
	MOST_RUNNERS = 200,
	FEW_RUNNERS = 6,
	SCALE_WIDTH = 25
};

static struct page page;
static int cpu_id;

static void draw_identity(const struct scene *scene)
{
	static const char *const names[NR_TOPOLOGY_LEVELS] = { [TOPOLOGY_CORE] = "core",
							       [TOPOLOGY_CACHE] =
								       "last-level cache",
							       [TOPOLOGY_PACKAGE] = "package" };
	const struct topology *topology = scene->interval->last->topology;
	const struct topology_cpu *cpu = topology_cpu(topology, cpu_id);
	struct pen pen = page_heading(&page, "CPU %d", cpu_id);

	if (cpumask_has(&topology->isolated, cpu_id))
		pen_text(&pen, STYLE_WARNING, "  isolated");
	if (cpumask_has(&topology->tickless, cpu_id))
		pen_text(&pen, STYLE_WARNING, "  nohz_full");
	if (cpu && cpu->node >= 0)
		pen_printf(&pen, STYLE_FAINT, "  node %d", cpu->node);
	for (int level = 0; cpu && level < NR_TOPOLOGY_LEVELS; level++)
		if (names[level] && cpu->shares[level])
			pen_printf(&pen, STYLE_FAINT, "  %s %s", names[level],
				   cpumask_label(cpu->shares[level]).text);
}

static void draw_history(const struct scene *scene, const struct cpu_interval *cpu,
			 enum cpu_metric metric)
{
	struct history history = { metric == CPU_BUSY ? HISTORY_BUSY : HISTORY_QUEUE, cpu_id, 100 };
	struct pen pen = page_line(&page), chart;

	pen_label(&pen, STYLE_FAINT, 6, cpu_metrics[metric].heading);
	pen_label(&pen, STYLE_STRONG, 7, metric_format(&cpu_metrics[metric], cpu).text);
	chart = pen_take(&pen, (int)MIN(scene->position, (size_t)MAX(pen.room - SCALE_WIDTH, 0)));
	if (metric == CPU_QUEUE)
		history.full = fmax(history_peak(scene, history, chart.room), 1);
	chart_spark(scene, chart, history);
	if (chart.room)
		pen_printf(&pen, STYLE_FAINT, "  %s",
			   history_caption(scene, history, chart.room).text);
}

static void draw_disagreement(const struct cpu_interval *cpu)
{
	if (value_or(cpu_value(cpu, CPU_ALIASED), 0) <= 0)
		return;
	page_heading(&page, "Two clocks disagree");
	page_paragraph(
		&page, STYLE_PLAIN, "",
		"Ticks say %s busy, and nanosecond accounting says %s, which busy_pct follows. /proc/stat only looks at the CPU on each tick, so it miscounts work that keeps step with the tick; so do top, mpstat and sar.",
		metric_format(&cpu_metrics[CPU_TICK_BUSY], cpu).text,
		metric_format(&cpu_metrics[CPU_ACCOUNTED_BUSY], cpu).text);
}

static void draw_findings(const struct scene *scene)
{
	for (size_t i = 0; i < scene_nr_findings(scene); i++) {
		const struct finding *finding = scene_finding(scene, i);

		if (!cpumask_has(&finding->cpus, cpu_id))
			continue;
		page_heading(&page, "Finding: %s", finding_kinds[finding->id].name);
		page_finding(&page, finding);
	}
}

static void draw_counters(const struct scene *scene, const struct cpu_interval *cpu)
{
	const struct short_string length =
		format_value(interval_elapsed_s(scene->interval), UNIT_SECONDS);

	page_heading(&page, "Figures");
	page_metrics(&page, cpu_metrics, NR_CPU_METRICS, cpu);
	page_heading(&page, "/proc/schedstat, over %s", length.text);
	page_metrics(&page, cpu_counters, NR_CPU_FIELDS, cpu);
	page_heading(&page, "perf events, over %s", length.text);
	page_metrics(&page, cpu_event_counters, NR_CPU_EVENTS, cpu);
}

static void draw(const struct scene *scene, struct area area)
{
	const struct cpu_interval *cpu = interval_cpu(scene->interval, cpu_id);

	page_begin(&page, area);
	draw_identity(scene);
	if (!cpu) {
		page_paragraph(&page, STYLE_FAINT, "", "It is offline.");
		return;
	}
	draw_history(scene, cpu, CPU_BUSY);
	draw_history(scene, cpu, CPU_QUEUE);
	draw_findings(scene);
	draw_disagreement(cpu);
	page_heading(&page, "Tasks, the longest runner first");
	page_runners(&page, scene, cpu_id, FEW_RUNNERS);
	page_cpu_domains(&page, scene, cpu);
	draw_counters(scene, cpu);
	if (runners_on(scene->runners, cpu_id).count > FEW_RUNNERS) {
		page_heading(&page, "More of its tasks");
		page_runners(&page, scene, cpu_id, MOST_RUNNERS);
	}
	page_end(&page);
}

void cpu_detail_open(int id)
{
	static const struct view view = {
		.name = "CPU",
		.applies = scene_has_interval,
		.draw = draw,
		.page = &page,
		.hints = { ACTION_BACK, ACTION_DOWN },
	};

	cpu_id = id;

	views_open(&view);
}
