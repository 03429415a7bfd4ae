/* SPDX-License-Identifier: MIT */
/* The text report's page of tables. How much goes on it is for the caller to say. */
#ifndef SCHEDTOP_REPORT_TEXT_SHEET_H
#define SCHEDTOP_REPORT_TEXT_SHEET_H

#include "model/metrics/summary.h"
#include "model/metrics/task_rows.h"
#include "report/text/parts.h"

struct sheet {
	FILE *out;
	const struct report *report;
	const struct interval *window;
	struct summary summary;
	struct runners runners;
	struct task_rows tasks;
	struct group_table groups;
	const struct cpu_interval **cpus; /* the worst first, unless all are shown */

	size_t groups_shown;
	size_t cpus_shown;
	size_t tasks_shown;
	bool with_advice;
	bool with_levels;
};

void sheet_print(const struct sheet *sheet);

#endif
