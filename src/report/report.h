/* SPDX-License-Identifier: MIT */
/*
 * A report says what happened in a window of time, what a comparison found, or both.
 *
 * For people, the describe_*.c files put it into a document (document.h), which is printed as text
 * or Markdown. For programs, the export*.c files walk over all its figures (export.h), for JSON,
 * CSV or OpenMetrics. phrases.h has the wording that reports share with the dashboard.
 */
#ifndef SCHEDTOP_REPORT_REPORT_H
#define SCHEDTOP_REPORT_REPORT_H

#include <stdio.h>

#include "model/compare/verdict.h"
#include "model/findings/history.h"
#include "model/groups/selection.h"

/* The first four may be NULL: perf stat files have no window, and most runs compare nothing. */
struct report {
	const struct interval *window;
	const struct finding_log *findings;
	const struct comparison *comparison; /* in a diff, the window is the first new run's */
	const struct topology *topology;

	const struct selection *selection;
	double start_s; /* how far into the run the window starts */
	bool full;
	bool names_victims; /* list who waited for whom, even from estimates */
	bool continues;	    /* an earlier report has been printed to the same stream */
};

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_CSV,
	FORMAT_OPENMETRICS,
	FORMAT_MARKDOWN,
	NR_FORMATS
};

/* For --help and the shells' completion. */
#define FORMAT_NAMES "text, json, csv, openmetrics or markdown"

/* Indexed by enum format. */
struct format_row {
	const char *name;
	void (*print)(FILE *out, const struct report *report);
};

extern const struct format_row formats[NR_FORMATS];

void report_json(FILE *out, const struct report *report);
void report_csv(FILE *out, const struct report *report);
void report_openmetrics(FILE *out, const struct report *report);

struct collection;

/*
 * --doctor: what this machine can measure, and how to enable the rest. @format must not be CSV or
 * OpenMetrics.
 */
void report_doctor(FILE *out, enum format format, const struct machine *machine,
		   const struct collection *collection, struct sample *sample);

#endif
