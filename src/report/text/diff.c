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
	TIME_NAME_WIDTH = 10,
	TIME_WIDTH = 10,
	CI95_WIDTH = 16,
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
	print_cells(out, row->scope.text, row->name, cells, remark);
}

static void print_counters(FILE *out, const struct diff *diff, bool full)
{
	const struct diff_row *rows = diff->tables[DIFF_COUNTERS].rows;
	const struct diff_cells headings = diff_headings(diff->basis);
	const size_t shown = diff_counters_shown(diff, full);

	fputc('\n', out);
	print_cells(out, "SCOPE", "FIELD", headings,
		    rows->verdict == DIFF_REAL ? headings.ci95.text : "");
	for (size_t i = 0; i < shown; i++)
		print_row(out, &rows[i]);
	prose_paragraph(out, "", "%s", phrase_diff_rest(diff, shown).text);
}

static void print_time_cells(FILE *out, const char *name, struct diff_cells cells,
			     const char *verdict)
{
	fprintf(out, "%-*s%*s%*s%*s%*s  %s\n", TIME_NAME_WIDTH, name, TIME_WIDTH, cells.old.text,
		TIME_WIDTH, cells.new.text, TIME_WIDTH, cells.change.text, CI95_WIDTH,
		cells.ci95.text, verdict);
}

/* These names are short, which leaves room for both the interval and the verdict. */
static void print_times(FILE *out, const struct diff *diff, enum diff_table_id id)
{
	const struct diff_table *table = &diff->tables[id];

	if (!table->count)
		return;
	fputc('\n', out);
	print_time_cells(out, id == DIFF_COMMAND ? "COMMAND" : "ALL WAITS", diff_headings(PER_RUN),
			 "verdict");
	for (const struct diff_row *row = table->rows; row < ARRAY_END(table->rows, table->count);
	     row++)
		print_time_cells(out, row->heading, diff_row_cells(row),
				 diff_verdict_names[row->verdict]);
}

void text_diff(FILE *out, const struct report *report)
{
	const struct diff *diff = report->diff;

	print_side(out, "old  ", diff->old, diff->nr_old);
	print_side(out, "new  ", diff->new, diff->nr_new);
	prose_paragraph(out, "ran  ", "%s", diff->new->machine.command);
	for (size_t i = 0; i < diff->nr_warnings; i++)
		prose_paragraph(out, "  !  ", "%s", diff->warnings[i].text);
	print_times(out, diff, DIFF_COMMAND);
	print_times(out, diff, DIFF_WAITS);
	print_counters(out, diff, report->full);
	fputc('\n', out);
	prose_paragraph(out, "", "%s", phrase_diff_caveats(diff).text);
}
