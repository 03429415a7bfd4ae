/* SPDX-License-Identifier: MIT */
/* The parts of the text report that have a file to themselves. */
#ifndef SCHEDTOP_REPORT_TEXT_PARTS_H
#define SCHEDTOP_REPORT_TEXT_PARTS_H

#include "model/metrics/summary.h"
#include "report/report.h"

/* Prints nothing unless a command was launched. */
void text_command(FILE *out, const struct report *report);
void text_comparison(FILE *out, const struct report *report);
void text_diff(FILE *out, const struct report *report);
/* Every field of every CPU and domain, and of their sums. */
void text_fields(FILE *out, const struct interval *window, const struct summary *summary);
/* The worst victims with their culprits, and the longest wait. */
void text_latency(FILE *out, const struct report *report);
/* What --exact adds: the wait histogram and the migrations. */
void text_switches(FILE *out, const struct interval *window, bool full);

enum {
	GROUP_LABEL_WIDTH = 22
};

/* The groups that a report may show, the most telling first. */
struct group_table {
	struct groups groups;
	const struct group **ranked;
	size_t count;
};

struct group_table group_table_make(const struct report *report);
void group_table_free(struct group_table *table);
/* Prints the first @count of them, which is at least one. */
void text_groups(FILE *out, const struct group_table *table, size_t count, bool full);

#endif
