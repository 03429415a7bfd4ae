// SPDX-License-Identifier: MIT
#include "report/markdown/parts.h"

void report_markdown(FILE *out, const struct report *report)
{
	if (report->diff)
		markdown_diff(out, report);
	else
		markdown_comparison(out, report);
}
