// SPDX-License-Identifier: MIT
/* What a report says of the waits for a CPU, and of the migrations that were recorded with them. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "model/latency/latency_metrics.h"
#include "model/latency/victims.h"
#include "model/metrics/domain_metrics.h"
#include "model/metrics/tree.h"
#include "report/describe.h"
#include "report/latency_phrases.h"

enum {
	VICTIMS = 2,
	ROWS_IN_FULL = 20
};

static void describe_histogram(struct document *document, const char *title, const char *heading,
			       const struct histogram *waits)
{
	const struct doc_column columns[] = {
		{ heading, .kind = COLUMN_LABEL, .width = 21 },
		{ "count", .width = 9 },
		{ .kind = COLUMN_BAR },
	};
	struct doc_table *table;
	uint64_t most = 0;

	for (int step = 0; step < NR_DOUBLINGS; step++)
		most = MAX(most, histogram_count_in_doubling(waits, step));
	if (!most)
		return;
	document_heading(document, "%s", title);
	table = document_table(document, columns, ARRAY_SIZE(columns));
	for (int step = 0; step < NR_DOUBLINGS; step++) {
		const uint64_t count = histogram_count_in_doubling(waits, step);

		if (!count)
			continue;
		doc_add_row(table, 0);
		doc_add_name(table, phrase_doubling(step).text, "");
		doc_add_text(table, "%" PRIu64, count);
		doc_add_bar(table, (double)count / (double)most);
	}
}

static void describe_machine(struct document *document, const struct interval *window, bool full)
{
	struct latency machine = latency_of_machine(window);
	const struct latency_subject all = { window, latency_summarize(&machine) };

	document_paragraph(document, EMPHASIS_NONE,
			   "All tasks waited %s times: p50 %s, p99 %s, p99.9 %s, max %s.",
			   metric_format(&latency_metrics[LATENCY_COUNT], &all).text,
			   metric_format(&latency_metrics[LATENCY_P50], &all).text,
			   metric_format(&latency_metrics[LATENCY_P99], &all).text,
			   metric_format(&latency_metrics[LATENCY_P999], &all).text,
			   metric_format(&latency_metrics[LATENCY_MAX], &all).text);
	if (full)
		describe_histogram(document, "", "every wait", &machine.waits);
	latency_free(&machine);
}

/* Without timed waits there are only estimates, which are left out unless they were asked for. */
static void describe_victims(struct document *document, const struct report *report)
{
	const struct worst_waits *worst = &report->window->latency.worst;
	const bool timed = !latency_why_missing(report->window);
	const bool asked = report->full || report->selection->nr_pids;
	struct task_rows victims;

	if (!timed && !asked && !report->names_victims)
		return;
	victims = victims_rank(report->window);
	document_break(document);
	for (size_t i = 0; i < MIN(victims.count, asked ? ROWS_IN_FULL : VICTIMS); i++)
		document_item(document, EMPHASIS_NONE, "- ", "%s",
			      phrase_victim(&victims.rows[i]).text);
	for (size_t i = 0; i < MIN(worst->count, report->full ? ROWS_IN_FULL : 1); i++)
		document_item(document, EMPHASIS_NONE, "- ", "%s %s",
			      i ? "Then" : "The longest wait was",
			      phrase_worst_wait(&worst->items[i]).text);
	if (timed)
		describe_machine(document, report->window, report->full);
	free(victims.rows);
}

static void describe_levels_crossed(struct document *document, const struct interval *window)
{
	struct sentence list = { "" };
	struct level_moves *levels;
	struct tree tree;
	size_t count;

	tree_make(&tree, window);
	levels = tree_moves_by_level(&tree, &count);
	for (size_t i = 0; i < count; i++)
		TEXT_APPEND(list.text, "%s%s %s", i ? ", " : "",
			    domain_label(&levels[i].level).text,
			    format_value(tally_rate(&levels[i].moves), UNIT_RATE).text);
	document_paragraph(document, EMPHASIS_NONE,
			   "Migrations a second on the whole machine, by the level crossed: %s.",
			   list.text);
	free(levels);
	tree_free(&tree);
}

static void describe_moves(struct document *document, const struct interval *window)
{
	static const struct doc_column columns[] = {
		{ "from", .kind = COLUMN_LABEL, .width = 7 },
		{ "to", .kind = COLUMN_LABEL, .width = 8 },
		{ "migrations", .width = 14 },
	};
	struct doc_table *table;

	if (!window->latency.nr_moves)
		return;
	table = document_table(document, columns, ARRAY_SIZE(columns));
	for (size_t i = 0; i < window->latency.nr_moves; i++) {
		doc_add_row(table, 0);
		doc_add_text(table, "%d", window->latency.moves[i].from);
		doc_add_text(table, "%d", window->latency.moves[i].to);
		doc_add_text(table, "%" PRIu64, window->latency.moves[i].count);
	}
}

void describe_waits(struct document *document, const struct report *report)
{
	const struct interval *window = report->window;

	describe_victims(document, report);
	if (!tally_known(&window->tallies[TALLY_RECORDED_SWITCHES]))
		return;
	document_break(document);
	describe_levels_crossed(document, window);
	document_paragraph(document, EMPHASIS_NONE, "%s", phrase_switch_log(window).text);
	if (!report->full)
		return;
	describe_histogram(document, "All tasks on the machine:", "wait after preemption",
			   &window->latency.preempted);
	describe_moves(document, window);
}
