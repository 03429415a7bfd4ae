// SPDX-License-Identifier: MIT
/* A diff for a pull request, in the order of the text. */
#include "report/diff/diff_phrases.h"
#include "report/markdown/markdown.h"
#include "report/markdown/parts.h"

static void print_item(FILE *out, const char *label, const char *text, const char *detail)
{
	if (!*text)
		return;
	fprintf(out, "- **%s** ", label);
	markdown_text(out, text);
	fputs(*detail ? "; " : "", out);
	markdown_text(out, detail);
	fputc('\n', out);
}

/* Only counters have a scope, so the other tables leave out the first column. */
static void print_table(FILE *out, const char *title, const struct diff_row *rows, size_t count)
{
	const size_t skipped = rows->table != DIFF_COUNTERS;
	const struct diff_cells over = diff_headings(rows->basis);
	const char *const headings[] = { "scope",	   title,
					 over.old.text,	   over.new.text,
					 over.change.text, over.ci95.text,
					 "verdict" };

	markdown_headings(out, headings + skipped, ARRAY_SIZE(headings) - skipped, 2 - skipped);
	for (const struct diff_row *row = rows; row < ARRAY_END(rows, count); row++) {
		const struct diff_cells cells = diff_row_cells(row);
		const char *const texts[] = { row->scope.text,
					      row->heading,
					      cells.old.text,
					      cells.new.text,
					      cells.change.text,
					      cells.ci95.text,
					      diff_verdict_names[row->verdict] };

		markdown_row(out, texts + skipped, ARRAY_SIZE(texts) - skipped);
	}
	fputc('\n', out);
}

void markdown_diff(FILE *out, const struct report *report)
{
	static const char *const titles[NR_DIFF_TABLES] = {
		[DIFF_COMMAND] = "command",
		[DIFF_WAITS] = "all waits",
		[DIFF_COUNTERS] = "field",
	};
	const struct diff *diff = report->diff;
	const size_t shown = diff_counters_shown(diff, report->full);

	print_item(out, "old", phrase_diff_side(diff->old, diff->nr_old).text,
		   phrase_diff_machine(diff->old).text);
	print_item(out, "new", phrase_diff_side(diff->new, diff->nr_new).text,
		   phrase_diff_machine(diff->new).text);
	print_item(out, "ran", diff->new->machine.command, "");
	fputc('\n', out);
	for (size_t i = 0; i < diff->nr_warnings; i++)
		markdown_paragraph(out, "> **Warning:** ", diff->warnings[i].text);
	for (int id = 0; id < NR_DIFF_TABLES; id++) {
		const size_t count = id == DIFF_COUNTERS ? shown : diff->tables[id].count;

		if (count)
			print_table(out, titles[id], diff->tables[id].rows, count);
	}
	markdown_paragraph(out, "", phrase_diff_rest(diff, shown).text);
	markdown_paragraph(out, "", phrase_diff_caveats(diff).text);
}
