/* SPDX-License-Identifier: MIT */
/* The parts of the text report that have a file to themselves. */
#ifndef SCHEDTOP_REPORT_TEXT_PARTS_H
#define SCHEDTOP_REPORT_TEXT_PARTS_H

#include "report/report.h"

void text_comparison(FILE *out, const struct report *report);
void text_diff(FILE *out, const struct report *report);

#endif
