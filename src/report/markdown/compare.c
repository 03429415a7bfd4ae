// SPDX-License-Identifier: MIT
/* A comparison for a pull request: the sides, the answer, and a column or two for each side. */
#include "base/text.h"
#include "report/compare_phrases.h"
#include "report/compare_rows.h"
#include "report/markdown/markdown.h"
#include "report/markdown/parts.h"

/* The heading, A, and a figure and a change for each of the others. */
struct line {
	struct short_string texts[2 * MAX_SIDES];
	const char *cells[2 * MAX_SIDES];
	size_t count;
};

static void add_cell(struct line *line, struct short_string text)
{
	line->texts[line->count] = text;
	line->cells[line->count] = line->texts[line->count].text;
	line->count++;
}

static void print_headings(FILE *out, int nr_sides)
{
	struct line line = { .cells = { "" }, .count = 1 };

	for (int side = 0; side < nr_sides; side++) {
		struct short_string heading = { { side_letter(side) } };

		add_cell(&line, heading);
		TEXT_APPEND(heading.text, " against A");
		if (side != SIDE_A)
			add_cell(&line, heading);
	}
	markdown_headings(out, line.cells, line.count, 1);
}

static void print_row(FILE *out, const struct compare_row *row, int nr_sides)
{
	struct line line = { .cells = { row->heading }, .count = 1 };

	for (int side = 0; side < nr_sides; side++) {
		add_cell(&line, compare_row_cell(row, side, true));
		if (side != SIDE_A)
			add_cell(&line, phrase_change(&row->changes[side], side, "±"));
	}
	markdown_row(out, line.cells, line.count);
}

void markdown_comparison(FILE *out, const struct report *report)
{
	const struct comparison *comparison = report->comparison;
	struct compare_rows rows;
	struct verdict verdict;

	comparison_verdict(comparison, report->topology, &verdict);
	compare_rows_make(&rows, comparison, &verdict, report->full);
	for (int side = 0; side < comparison->nr_sides; side++) {
		fprintf(out, "- **%c** ", side_letter(side));
		markdown_text(out, phrase_side(&comparison->sides[side]).text);
		fputc('\n', out);
	}
	fputc('\n', out);
	markdown_paragraph(out, "", verdict.sentence);
	markdown_paragraph(out, "", verdict.caveat);
	for (int i = 0; i < verdict.warnings.count; i++)
		markdown_paragraph(out, "> **Warning:** ", verdict.warnings.texts[i]);
	print_headings(out, comparison->nr_sides);
	for (size_t i = 0; i < rows.count; i++)
		print_row(out, &rows.rows[i], comparison->nr_sides);
	fputc('\n', out);
	markdown_paragraph(out, "", compare_rows_legend(comparison).text);
	markdown_paragraph(out, "", phrase_runs(comparison).text);
	markdown_paragraph(out, "", verdict.missing);
}
