// SPDX-License-Identifier: MIT
/* A diff as text: the largest real changes, or with --full every row. */
#include "report/compare_phrases.h"
#include "report/prose.h"
#include "report/text/parts.h"

enum {
	SCREEN_ROWS = 14
};

static void print_run(FILE *out, const char *lead, const struct profile *profile)
{
	prose_paragraph(out, lead, "%s", phrase_profile(profile).text);
}

static void print_row(FILE *out, const struct diff_row *row)
{
	prose_name(out, row->scope.text, 8, true);
	fprintf(out, "%-28s%8s%8s%9s", row->name, format_value(row->old_per_s, UNIT_RATE).text,
		format_value(row->new_per_s, UNIT_RATE).text, diff_row_change(row).text);
	if (row->verdict >= DIFF_INCONCLUSIVE && row->verdict <= DIFF_FEW)
		fprintf(out, " %s", diff_verdict_names[row->verdict]);
	fputc('\n', out);
}

void text_diff(FILE *out, const struct report *report)
{
	const struct diff *diff = report->diff;
	size_t shown = 0;

	print_run(out, "old  ", diff->old);
	print_run(out, "new  ", diff->new);
	fprintf(out, "\n%-8s%-28s%8s%8s%9s\n", "SCOPE", "FIELD", "old/s", "new/s", "change");
	for (; shown < diff->nr_rows; shown++) {
		if (!report->full &&
		    (shown == SCREEN_ROWS || diff->rows[shown].verdict >= DIFF_SAME))
			break;
		print_row(out, &diff->rows[shown]);
	}
	if (!shown)
		fputs("Nothing changed, of what both runs measured: see --full\n", out);
	else if (shown < diff->nr_rows)
		fprintf(out, "and %zu more rows: see --full\n", diff->nr_rows - shown);
	fputc('\n', out);
	prose_paragraph(out, "", "%s", phrase_diff_caveats(diff).text);
}
