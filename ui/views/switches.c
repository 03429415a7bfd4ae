// SPDX-License-Identifier: MIT
/* The Switches view of --latency: the waits after preemption, and the migrations between CPUs. */
#include "base/text.h"
#include "model/metrics/cpu_metrics.h"
#include "report/describe.h"
#include "report/phrases.h"
#include "ui/views/view.h"

enum {
	LABEL_WIDTH = 8,
	MOST_PAIRS = 50
};

static struct page page;

static void add_matrix_row(struct doc_table *table, const struct interval *interval, int from)
{
	const struct coverage *coverage = &interval->tallies[TALLY_RECORDED_SWITCHES].coverage;

	doc_add_row(table, 0);
	doc_add_text(table, "CPU %d", from)->style = STYLE_FAINT;
	for (size_t i = 0; i < interval->nr_cpus; i++) {
		const int to = interval->cpus[i].id;
		size_t at;

		if (map_get(&interval->latency.moves_by_pair, map_pair(from, to), &at))
			doc_add_value(
				table,
				coverage_total(coverage, (double)interval->latency.moves[at].count),
				UNIT_COUNT);
		else
			doc_add_text(table, "%s", from == to ? "" : "·")->style = STYLE_FAINT;
	}
}

static void describe_matrix(struct document *document, const struct interval *interval)
{
	static const struct doc_column from = { .kind = COLUMN_LABEL, .width = LABEL_WIDTH };
	struct doc_table *table;

	document_heading(document, "Migrations, from the row's CPU to the column's");
	table = document_table(document, &from, 1);
	for (size_t i = 0; i < interval->nr_cpus; i++) {
		struct short_string id = { "" };

		TEXT_APPEND(id.text, "%d", interval->cpus[i].id);
		doc_add_column(table, (struct doc_column){ id.text, .width = COLUMN_WIDTH - 1 });
	}
	for (size_t i = 0; i < interval->nr_cpus; i++)
		add_matrix_row(table, interval, interval->cpus[i].id);
}

static void write_page(const struct scene *scene)
{
	const struct interval *interval = scene->interval;
	const struct value lost = metric_value(&system_metrics[SYSTEM_LOST_RECORDS], interval);
	struct document document = { 0 };

	document_paragraph(&document, value_or(lost, 0) > 0 ? STYLE_WARNING : STYLE_FAINT,
			   "%s This view is of all tasks on the machine.",
			   phrase_latency_log(interval).text);
	if (!interval->latency.preempted.count)
		document_paragraph(&document, STYLE_FAINT, "No preempted task got a CPU back.");
	describe_preempted_waits(&document, interval);
	describe_moves_by_level(&document, interval);
	if (LABEL_WIDTH + (int)interval->nr_cpus * COLUMN_WIDTH <= page.area.width) {
		describe_matrix(&document, interval);
	} else if (interval->latency.nr_moves) {
		describe_moves_by_pair(&document, interval, MOST_PAIRS);
		document_paragraph(
			&document, STYLE_FAINT,
			"A wider window, or fewer CPUs with -C, shows them as a matrix.");
	}
	page_document(&page, &document);
}

static bool applies(const struct scene *scene)
{
	return scene->interval && tally_known(&scene->interval->tallies[TALLY_RECORDED_SWITCHES]);
}

const struct view switches_view = {
	.name = "Switches",
	.applies = applies,
	.write = write_page,
	.page = &page,
	.hints = { ACTION_DOWN, ACTION_FILTER },
	.how_to_fill =
		"This view takes a record of every context switch. Press x in a live dashboard, or give --latency when you start or record. It needs root or CAP_PERFMON.",
};
