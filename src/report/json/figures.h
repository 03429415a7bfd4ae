/* SPDX-License-Identifier: MIT */
/* Figures as members of JSON objects. What is missing is null, and its reason is remembered. */
#ifndef SCHEDTOP_REPORT_JSON_FIGURES_H
#define SCHEDTOP_REPORT_JSON_FIGURES_H

#include <jansson.h>

#include "model/metrics/metric.h"
#include "report/report.h"

/* @unavailable is the report's object of reasons, by the figure's name. */
struct json_target {
	json_t *object;
	json_t *unavailable;
};

static inline struct json_target json_target_new(json_t *unavailable)
{
	return (struct json_target){ json_object(), unavailable };
}

void json_add_figure(struct json_target to, const char *name, struct value value, enum unit unit);
void json_add_metrics(struct json_target to, const struct metric *metrics, size_t count,
		      const void *subject);
/* A new object of them. */
json_t *json_of_metrics(json_t *unavailable, const struct metric *metrics, size_t count,
			const void *subject);
/* With every digit, where a double would round. */
void json_add_tally(struct json_target to, const char *name, const struct tally *tally);
void json_note_missing(json_t *unavailable, const char *name, enum reason why);

/* The parts of the report that have a file to themselves. */
void json_add_window(struct json_target to, const struct report *report);
json_t *json_of_comparison(json_t *unavailable, const struct report *report);
json_t *json_of_findings(json_t *unavailable, const struct finding_log *log);
void json_add_diff(struct json_target to, const struct diff *diff);

#endif
