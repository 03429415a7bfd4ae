/* SPDX-License-Identifier: MIT */
/* The walk over a whole report, and its parts, which have a file each. */
#ifndef SCHEDTOP_REPORT_WALK_WALK_H
#define SCHEDTOP_REPORT_WALK_WALK_H

#include "report/report.h"
#include "report/walk/section.h"

/* Calls @visit for each figure. */
void report_walk(const struct report *report, figure_fn visit, void *context);

extern const struct metric elapsed_metric;

void walk_window(const struct section *root, const struct report *report);
/* "latency" alone, and with "delayed_by". @latency may be NULL. */
void walk_waits(const struct section *section, const struct interval *window,
		const struct histogram *waits);
void walk_latency(const struct section *section, const struct interval *window,
		  const struct latency *latency);
/* "processes" and "worst_waits". */
void walk_victims(const struct section *root, const struct interval *window);
void walk_groups(const struct section *root, const struct report *report);
void walk_scheduler(const struct section *root, const struct report *report);
void walk_command(const struct section *root, const struct interval *window);
void walk_findings(const struct section *root, const struct finding_log *log);
void walk_comparison(const struct section *root, const struct report *report);

#endif
