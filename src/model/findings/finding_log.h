/* SPDX-License-Identifier: MIT */
/* The findings of a run, each added up over the intervals that showed it. Zero-initialise one. */
#ifndef SCHEDTOP_MODEL_FINDINGS_FINDING_LOG_H
#define SCHEDTOP_MODEL_FINDINGS_FINDING_LOG_H

#include "model/findings/finding_history.h"

/* Intervals in a row. */
struct episode {
	double from_s; /* into the run */
	double to_s;
	double from_unix_s; /* 0 if the source has no wall clock */
	double to_unix_s;
};

struct logged_finding {
	struct finding finding;
	struct episode *episodes;
	size_t nr_episodes;
	size_t nr_intervals;
	bool confirmed;
	bool listed;
};

struct finding_log {
	/* First the @count that reports list, the costliest first; then those that may yet be. */
	struct logged_finding *entries;
	size_t count;
	size_t nr_entries;
	double elapsed_s;
};

/* Adds the newest interval of the history, which is @interval and began @from_s into the run. */
void finding_log_add(struct finding_log *log, const struct finding_history *history,
		     const struct interval *interval, double from_s);
void finding_log_free(struct finding_log *log);

#endif
