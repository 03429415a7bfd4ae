// SPDX-License-Identifier: MIT
/* A comparison as text: the answer first, then the figures behind it. */
#include "base/text.h"
#include "report/compare_phrases.h"
#include "report/compare_rows.h"
#include "report/prose.h"
#include "report/text/parts.h"

static void print_table(FILE *out, const struct compare_rows *rows, bool full)
{
	fprintf(out, "\n%-18s %16s %16s %19s\n", "", "A", "B", "B against A");
	for (const struct compare_row *row = rows->rows; row < rows->rows + rows->count; row++) {
		const struct short_string change = phrase_change(&row->change, "+-");

		fprintf(out, "%-18s %16s %16s", row->heading,
			compare_row_cell(row, SIDE_A, true).text,
			compare_row_cell(row, SIDE_B, true).text);
		if (change.text[0])
			fprintf(out, " %19s", change.text);
		fputc('\n', out);
		if (full && row->coverage_pct < WHOLE_COVERAGE_PCT)
			fprintf(out, "  counted for as little as %.0f%% of the time\n",
				row->coverage_pct);
	}
}

void text_comparison(FILE *out, const struct report *report)
{
	const struct comparison *comparison = report->comparison;
	struct compare_rows rows;
	struct verdict verdict;

	comparison_verdict(comparison, report->topology, &verdict);
	compare_rows_make(&rows, comparison, &verdict, report->full);
	prose_paragraph(out, "A  ", "%s", phrase_side(&comparison->sides[SIDE_A]).text);
	prose_paragraph(out, "B  ", "%s", phrase_side(&comparison->sides[SIDE_B]).text);
	fputc('\n', out);
	prose_paragraph(out, "", "%s %s", verdict.sentence, verdict.caveat);
	for (int i = 0; i < verdict.nr_warnings; i++)
		prose_paragraph(out, "! ", "%s", verdict.warnings[i]);
	print_table(out, &rows, report->full);
	prose_paragraph(out, "  ", "%s", compare_rows_legend(comparison).text);
	if (comparison->kind == COMPARISON_RUNS)
		fprintf(out, "\nFigures are for one run, the mean of %d.\n",
			comparison->sides[SIDE_A].nr_runs);
	if (verdict.missing[0])
		fputc('\n', out);
	prose_paragraph(out, "", "%s", verdict.missing);
}
