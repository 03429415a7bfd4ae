/* SPDX-License-Identifier: MIT */
/* The parts of a report for people. Each adds its blocks to a document. Views use some of them. */
#ifndef SCHEDTOP_REPORT_DESCRIBE_H
#define SCHEDTOP_REPORT_DESCRIBE_H

#include "model/metrics/summary.h"
#include "report/document.h"
#include "report/report.h"

/* A stretch of time on a machine. It is cut to one screen, unless the full report is wanted. */
void describe_window(struct document *document, const struct report *report);
/* Adds nothing unless a command was launched. */
void describe_command(struct document *document, const struct report *report);
/* Who waited, and for whom; then the migrations that were recorded. */
void describe_waits(struct document *document, const struct report *report);
/* Every field of every CPU and domain, and of their sums. */
void describe_fields(struct document *document, const struct interval *window,
		     const struct summary *summary);

#endif
