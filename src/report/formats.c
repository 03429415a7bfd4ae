// SPDX-License-Identifier: MIT
/* The values of --format, and which parts make up a report for people. */
#include "report/report.h"

#include "report/describe.h"
#include "report/describe_comparison.h"

static void print_for_people(FILE *out, const struct report *report,
			     void (*print)(FILE *out, const struct document *document))
{
	const struct comparison *comparison = report->comparison;
	struct document document = { 0 };

	if (report->continues)
		fputc('\n', out);
	if (comparison) {
		struct comparison_page page = { .document = &document, .full = report->full };

		comparison_page_begin(&page, comparison, report->topology);
		comparison_page_end(&page);
		document_break(&document);
	}
	if (report->window && (!comparison || (report->full && !comparison_is_diff(comparison)))) {
		describe_command(&document, report);
		describe_window(&document, report);
	}
	print(out, &document);
	document_free(&document);
}

static void report_text(FILE *out, const struct report *report)
{
	print_for_people(out, report, document_print_text);
}

static void report_markdown(FILE *out, const struct report *report)
{
	print_for_people(out, report, document_print_markdown);
}

const struct format_row formats[NR_FORMATS] = {
	[FORMAT_TEXT] = { "text", report_text },
	[FORMAT_JSON] = { "json", report_json },
	[FORMAT_CSV] = { "csv", report_csv },
	[FORMAT_OPENMETRICS] = { "openmetrics", report_openmetrics },
	[FORMAT_MARKDOWN] = { "markdown", report_markdown },
};
