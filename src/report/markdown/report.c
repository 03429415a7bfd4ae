// SPDX-License-Identifier: MIT
/* --format markdown: a comparison or a diff. */
#include "report/markdown/parts.h"

void report_markdown(FILE *out, const struct report *report)
{
	if (report->diff)
		markdown_diff(out, report);
	else
		markdown_comparison(out, report);
}
