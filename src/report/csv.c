// SPDX-License-Identifier: MIT
/* The report for spreadsheets: one figure to a row, so every machine has the same columns. */
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "base/text.h"
#include "report/walk/walk.h"

struct sheet {
	FILE *out;
	double end_s;
};

/* A spreadsheet runs a cell that starts like a formula, even in quotes, but for an apostrophe. */
static void print_text(FILE *out, const char *raw, char end)
{
	char text[4 * PATH_MAX];
	const char first = text_printable(text, sizeof(text), raw ? raw : "")[strspn(text, " ")];
	const bool formula = first && strchr("=+-@", first);
	const bool quoted = formula || strpbrk(text, ",;\"");

	fputs(formula ? "\"'" : quoted ? "\"" : "", out);
	for (const char *c = text; *c; c++) {
		if (*c == '"')
			fputc('"', out);
		fputc(*c, out);
	}
	fprintf(out, "%s%c", quoted ? "\"" : "", end);
}

static void print_number(FILE *out, struct value value, enum unit unit)
{
	if (value_known(value))
		fprintf(out, unit == UNIT_COUNT ? "%.0f" : "%.10g", value.number);
	fputc(',', out);
}

static void print_row(const struct sheet *sheet, const struct flat_figure *figure)
{
	FILE *out = sheet->out;

	fprintf(out, "%.3f,%s,", sheet->end_s, subject_kind_names[figure->kind]);
	for (int label = 0; label < NR_LABELS; label++)
		print_text(out, figure->labels[label], ',');
	print_text(out, figure->metric->name, ',');
	if (figure->tally && tally_known(figure->tally))
		fprintf(out, "%" PRIu64 ",", figure->tally->sum);
	else
		print_number(out, figure->value, figure->metric->unit);
	fprintf(out, "%s,%s,", value_known(figure->value) && figure->value.estimate ? "yes" : "",
		reasons[figure->value.why].key);
	print_text(out, figure->text, '\n');
}

/* A row for each doubling that has waits, with its start in seconds as the text. */
static void print_histogram(const struct sheet *sheet, struct flat_figure figure)
{
	for (int step = 0; step < NR_DOUBLINGS; step++) {
		struct short_string start = { "" };

		TEXT_APPEND(start.text, "%.6f", seconds(doubling_start_ns(step)));
		figure.text = start.text;
		figure.value.number = (double)histogram_count_in_doubling(figure.histogram, step);
		if (figure.value.number > 0)
			print_row(sheet, &figure);
	}
}

static void print_figure(void *sheet, const struct flat_figure *figure)
{
	if (figure->histogram)
		print_histogram(sheet, *figure);
	else
		print_row(sheet, figure);
}

static void print_diff_rows(FILE *out, const struct diff_row *rows, size_t count)
{
	for (const struct diff_row *row = rows; row < ARRAY_END(rows, count); row++) {
		print_text(out, row->scope.text, ',');
		print_text(out, row->name, ',');
		print_number(out, row->old.means[PER_SECOND], UNIT_RATE);
		print_number(out, row->new.means[PER_SECOND], UNIT_RATE);
		print_number(out, row->change_pct, UNIT_PERCENT);
		fprintf(out, "%s,%s,%s,", diff_row_is_new(row) ? "yes" : "",
			diff_verdict_names[row->verdict], reasons[diff_row_why(row)].key);
		print_number(out, row->old.means[PER_RUN], UNIT_RATE);
		print_number(out, row->new.means[PER_RUN], UNIT_RATE);
		if (row->test.has_ci95)
			fprintf(out, "%.10g,%.10g\n", 100 * (row->test.ci95[0] - 1),
				100 * (row->test.ci95[1] - 1));
		else
			fputs(",\n", out);
	}
}

static void print_diff(FILE *out, const struct diff *diff)
{
	fputs("scope,name,old_per_s,new_per_s,change_pct,new,verdict,unavailable,"
	      "old_per_run,new_per_run,ci95_low_pct,ci95_high_pct\n",
	      out);
	for (int id = 0; id < NR_DIFF_TABLES; id++)
		print_diff_rows(out, diff->tables[id].rows, diff->tables[id].count);
}

void report_csv(FILE *out, const struct report *report)
{
	struct sheet sheet = {
		out, report->start_s + (report->window ? seconds(report->window->elapsed_ns) : 0)
	};

	if (report->diff) {
		print_diff(out, report->diff);
		return;
	}
	if (!report->continues)
		fputs("time_s,kind,cpu,scope,pid,tid,name,metric,value,estimate,unavailable,text\n",
		      out);
	report_walk(report, print_figure, &sheet);
}
