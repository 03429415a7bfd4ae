// SPDX-License-Identifier: MIT
/* A diff as text, for a mailing list: what was run and where, and then the real changes. */
#include "report/diff/diff_phrases.h"
#include "report/prose.h"
#include "report/text/parts.h"

enum {
	SCOPE_WIDTH = 7,
	NAME_WIDTH = 27,
	FIGURE_WIDTH = 8,
	CHANGE_WIDTH = 7,
	REMARK_WIDTH = PROSE_WIDTH - SCOPE_WIDTH - NAME_WIDTH - 2 * FIGURE_WIDTH - CHANGE_WIDTH - 1
};

static void print_side(FILE *out, const char *lead, const struct profile *runs, size_t count)
{
	prose_paragraph(out, lead, "%s", phrase_diff_side(runs, count).text);
	prose_paragraph(out, "     ", "%s", phrase_diff_machine(runs).text);
}

static void print_cells(FILE *out, const char *scope, const char *name, struct diff_cells cells,
			const char *remark)
{
	prose_name(out, scope, SCOPE_WIDTH, true);
	fprintf(out, "%-*s%*s%*s%*s%s%.*s\n", NAME_WIDTH, name, FIGURE_WIDTH, cells.old.text,
		FIGURE_WIDTH, cells.new.text, CHANGE_WIDTH, cells.change.text, *remark ? " " : "",
		REMARK_WIDTH, remark);
}

/* There is room for one remark: a real change has its interval, and the others their verdict. */
static void print_row(FILE *out, const struct diff_row *row)
{
	const struct diff_cells cells = diff_row_cells(row);
	const char *remark = "";

	if (row->verdict == DIFF_REAL)
		remark = cells.ci95.text[0] ? cells.ci95.text : diff_verdict_names[DIFF_REAL];
	else if (row->verdict >= DIFF_INCONCLUSIVE && row->verdict <= DIFF_FEW)
		remark = diff_verdict_names[row->verdict];
	print_cells(out, row->of_command ? "" : row->scope.text, row->name, cells, remark);
}

static void print_table(FILE *out, const char *scope, const struct diff_row *rows, size_t count,
			enum diff_basis basis)
{
	const struct diff_cells headings = diff_headings(basis);
	bool any_real = false;

	for (size_t i = 0; i < count; i++)
		any_real |= rows[i].verdict == DIFF_REAL;
	fputc('\n', out);
	print_cells(out, scope, *scope ? "FIELD" : "COMMAND", headings,
		    any_real ? headings.ci95.text : "");
	for (size_t i = 0; i < count; i++)
		print_row(out, &rows[i]);
}

void text_diff(FILE *out, const struct report *report)
{
	const struct diff *diff = report->diff;
	const size_t shown = diff_rows_shown(diff, report->full);

	print_side(out, "old  ", diff->old, diff->nr_old);
	print_side(out, "new  ", diff->new, diff->nr_new);
	prose_paragraph(out, "ran  ", "%s", diff->new->machine.command);
	for (size_t i = 0; i < diff->nr_warnings; i++)
		prose_paragraph(out, "  !  ", "%s", diff->warnings[i].text);
	if (diff->nr_command_rows)
		print_table(out, "", diff->command_rows, diff->nr_command_rows, PER_RUN);
	print_table(out, "SCOPE", diff->rows, shown, diff->basis);
	if (!shown)
		fputs("Nothing changed, of what both sides measured: see --full\n", out);
	else if (shown < diff->nr_rows)
		fprintf(out, "and %zu more rows: see --full\n", diff->nr_rows - shown);
	fputc('\n', out);
	prose_paragraph(out, "", "%s", phrase_diff_caveats(diff).text);
}
