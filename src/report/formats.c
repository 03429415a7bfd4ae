// SPDX-License-Identifier: MIT
/* The values of --format. */
#include "report/report.h"

const struct format_row formats[NR_FORMATS] = {
	[FORMAT_TEXT] = { "text", report_text },
	[FORMAT_JSON] = { "json", report_json },
	[FORMAT_CSV] = { "csv", report_csv },
	[FORMAT_OPENMETRICS] = { "openmetrics", report_openmetrics },
	[FORMAT_MARKDOWN] = { "markdown", report_markdown },
};
