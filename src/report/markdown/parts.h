/* SPDX-License-Identifier: MIT */
/* The two kinds of report that come in Markdown. */
#ifndef SCHEDTOP_REPORT_MARKDOWN_PARTS_H
#define SCHEDTOP_REPORT_MARKDOWN_PARTS_H

#include "report/report.h"

void markdown_comparison(FILE *out, const struct report *report);
void markdown_diff(FILE *out, const struct report *report);

#endif
