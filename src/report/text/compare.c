// SPDX-License-Identifier: MIT
/* A comparison as text: the answer first, then the figures behind it. */
#include <string.h>

#include "base/text.h"
#include "report/compare_phrases.h"
#include "report/compare_rows.h"
#include "report/prose.h"
#include "report/text/parts.h"

enum {
	HEADING_WIDTH = 18
};

/* The name of an event may need a line of its own. */
static void print_heading(FILE *out, const char *heading)
{
	if (strlen(heading) > HEADING_WIDTH) {
		fprintf(out, "%s\n", heading);
		heading = "";
	}
	fprintf(out, "%-*s", HEADING_WIDTH, heading);
}

static void end_with_change(FILE *out, const struct compare_row *row, int side)
{
	const struct short_string change = phrase_change(&row->changes[side], side, "+-");

	fprintf(out, " %16s", compare_row_cell(row, side, true).text);
	if (change.text[0])
		fprintf(out, " %19s", change.text);
	fputc('\n', out);
}

/* Two sides fit on a line. More get a line each. */
static void print_row(FILE *out, const struct compare_row *row, int nr_sides)
{
	print_heading(out, row->heading);
	if (nr_sides == 2) {
		fprintf(out, " %16s", compare_row_cell(row, SIDE_A, true).text);
		end_with_change(out, row, SIDE_B);
	} else if (compare_row_is_blank(row, nr_sides)) {
		fprintf(out, " all %16s\n", compare_row_cell(row, SIDE_A, true).text);
	} else {
		for (int side = 0; side < nr_sides; side++) {
			fprintf(out, "%*s%c  ", side == SIDE_A ? 1 : HEADING_WIDTH + 1, "",
				side_letter(side));
			end_with_change(out, row, side);
		}
	}
}

static void print_table(FILE *out, const struct compare_rows *rows, int nr_sides, bool full)
{
	if (nr_sides == 2)
		fprintf(out, "\n%*s %16s %16s %19s\n", HEADING_WIDTH, "", "A", "B", "B against A");
	else
		fprintf(out, "\n%*s %40s\n", HEADING_WIDTH, "", "against A");
	for (const struct compare_row *row = rows->rows; row < ARRAY_END(rows->rows, rows->count);
	     row++) {
		print_row(out, row, nr_sides);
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
	for (int i = 0; i < comparison->nr_sides; i++)
		prose_paragraph(out, (char[]){ side_letter(i), ' ', ' ', '\0' }, "%s",
				phrase_side(&comparison->sides[i]).text);
	fputc('\n', out);
	prose_paragraph(out, "", "%s %s", verdict.sentence, verdict.caveat);
	for (int i = 0; i < verdict.warnings.count; i++)
		prose_paragraph(out, "! ", "%s", verdict.warnings.texts[i]);
	print_table(out, &rows, comparison->nr_sides, report->full);
	prose_paragraph(out, "  ", "%s", compare_rows_legend(comparison).text);
	if (phrase_runs(comparison).text[0])
		fputc('\n', out);
	prose_paragraph(out, "", "%s", phrase_runs(comparison).text);
	if (verdict.missing[0])
		fputc('\n', out);
	prose_paragraph(out, "", "%s", verdict.missing);
}
