// SPDX-License-Identifier: MIT
/* The Switches view of --exact: the waits after preemption, and the migrations between CPUs. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "model/metrics/cpu_metrics.h"
#include "model/metrics/domain_metrics.h"
#include "model/metrics/tree.h"
#include "report/latency_phrases.h"
#include "report/phrases.h"
#include "ui/views/view.h"
#include "ui/widgets/charts.h"

enum {
	LABEL_WIDTH = 14,
	FIGURE_WIDTH = 7,
	BAR_WIDTH = 50,
	MOST_PAIRS = 50
};

static struct page page;

static void draw_bar(const char *label, struct short_string figure, double fraction)
{
	struct pen pen = page_line(&page);

	pen_label(&pen, STYLE_PLAIN, LABEL_WIDTH, label);
	pen_figure(&pen, fraction > 0 ? STYLE_PLAIN : STYLE_FAINT, FIGURE_WIDTH, figure.text);
	pen_take(&pen, 2);
	chart_bar(&pen, STYLE_ACCENT, BAR_WIDTH, fraction);
}

static void draw_cost(const struct interval *interval)
{
	const struct value lost = metric_value(&system_metrics[SYSTEM_LOST_RECORDS], interval);

	page_paragraph(&page, value_or(lost, 0) > 0 ? STYLE_WARNING : STYLE_FAINT, "",
		       "%s This view is of all tasks on the machine.",
		       phrase_latency_log(interval).text);
}

static void draw_waits(const struct interval *interval)
{
	const struct histogram *waits = &interval->latency.preempted;
	int first = NR_DOUBLINGS, last = -1;
	uint64_t most = 0;

	for (int step = 0; step < NR_DOUBLINGS; step++) {
		if (!histogram_count_in_doubling(waits, step))
			continue;
		first = MIN(first, step);
		last = step;
		most = MAX(most, histogram_count_in_doubling(waits, step));
	}
	legend_add("waits", "how often a preempted task took that long to get a CPU back");
	page_heading(&page, "Wait after preemption");
	if (!most)
		page_paragraph(&page, STYLE_FAINT, "", "No preempted task got a CPU back.");
	for (int step = first; step <= last; step++)
		draw_bar(
			phrase_doubling(step).text,
			format_number((double)histogram_count_in_doubling(waits, step), UNIT_COUNT),
			(double)histogram_count_in_doubling(waits, step) / (double)most);
}

static void draw_levels(const struct interval *interval)
{
	struct level_moves *levels;
	uint64_t most = 1;
	struct tree tree;
	size_t count;

	tree_make(&tree, interval);
	levels = tree_moves_by_level(&tree, &count);
	for (size_t i = 0; i < count; i++)
		most = MAX(most, levels[i].moves.sum);
	legend_add("level", "the lowest sched domain that holds both CPUs of a migration");
	page_heading(&page, "Migrations, by the level crossed");
	for (size_t i = 0; i < count; i++)
		draw_bar(domain_marked_label(&levels[i].level).text,
			 format_value(tally_total(&levels[i].moves), UNIT_COUNT),
			 (double)levels[i].moves.sum / (double)most);
	free(levels);
	tree_free(&tree);
}

static void draw_matrix(const struct interval *interval)
{
	const struct cpu_interval *end = interval->cpus + interval->nr_cpus;
	struct pen pen;

	page_heading(&page, "Migrations, from the row's CPU to the column's");
	pen = page_line(&page);
	pen_take(&pen, FIGURE_WIDTH);
	for (const struct cpu_interval *to = interval->cpus; to < end; to++)
		pen_printf(&pen, STYLE_FAINT, "%*d", FIGURE_WIDTH - 1, to->id);
	for (const struct cpu_interval *from = interval->cpus; from < end; from++) {
		pen = page_line(&page);
		pen_printf(&pen, STYLE_FAINT, "CPU %-*d", FIGURE_WIDTH - 4, from->id);
		for (const struct cpu_interval *to = interval->cpus; to < end; to++) {
			size_t at;

			if (map_get(&interval->latency.moves_by_pair, map_pair(from->id, to->id),
				    &at))
				pen_figure(&pen, STYLE_PLAIN, FIGURE_WIDTH - 1,
					   format_number((double)interval->latency.moves[at].count,
							 UNIT_COUNT)
						   .text);
			else
				pen_figure(&pen, STYLE_FAINT, FIGURE_WIDTH - 1,
					   from == to ? "" : "·");
		}
	}
}

static int most_first(const void *left, const void *right)
{
	const struct move *a = left, *b = right;

	return a->count != b->count ? ORDER(b->count, a->count)
				    : ORDER(map_pair(a->from, a->to), map_pair(b->from, b->to));
}

static void draw_pairs(const struct interval *interval)
{
	struct move *moves =
		xmemdup(interval->latency.moves, interval->latency.nr_moves, sizeof(*moves));

	ARRAY_SORT(moves, interval->latency.nr_moves, most_first);
	page_heading(&page, "Migrations, by pair of CPUs");
	page_paragraph(&page, STYLE_FAINT, "",
		       "A wider window, or fewer CPUs with -C, shows them as a matrix.");
	for (size_t i = 0; i < MIN(interval->latency.nr_moves, MOST_PAIRS); i++) {
		char label[32];

		snprintf(label, sizeof(label), "%d to %d", moves[i].from, moves[i].to);
		draw_bar(label, format_number((double)moves[i].count, UNIT_COUNT),
			 (double)moves[i].count / (double)moves[0].count);
	}
	free(moves);
}

static void draw(const struct scene *scene, struct area area)
{
	page_begin(&page, area);
	draw_cost(scene->interval);
	draw_waits(scene->interval);
	draw_levels(scene->interval);
	if (FIGURE_WIDTH + (int)scene->interval->nr_cpus * (FIGURE_WIDTH - 1) <= area.width)
		draw_matrix(scene->interval);
	else
		draw_pairs(scene->interval);
	page_end(&page);
}

static bool applies(const struct scene *scene)
{
	return scene->interval && tally_known(&scene->interval->tallies[TALLY_RECORDED_SWITCHES]);
}

const struct view switches_view = {
	.name = "Switches",
	.applies = applies,
	.draw = draw,
	.page = &page,
	.hints = { ACTION_DOWN, ACTION_FILTER },
	.how_to_fill =
		"This view takes a record of every context switch. Press x in a live dashboard, or give --latency when you start or record. It needs root or CAP_PERFMON.",
};
