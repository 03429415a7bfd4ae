/* SPDX-License-Identifier: MIT */
/* The findings of a run, each with when it held. Zero-initialise one. */
#ifndef SCHEDTOP_MODEL_FINDINGS_FINDING_LOG_H
#define SCHEDTOP_MODEL_FINDINGS_FINDING_LOG_H

#include "model/findings/findings.h"

enum {
	MAX_EPISODES = 16
};

struct logged_finding {
	struct finding finding; /* as worded when it had held longest in a row */
	double held_s;
	double longest_s;
	/* Seconds into the run. The last takes in any that there is no room for. */
	struct episode {
		double from_s;
		double to_s;
	} episodes[MAX_EPISODES];
	size_t nr_episodes;
};

struct finding_log {
	struct logged_finding *entries; /* the most pressing first */
	size_t count;
};

void finding_log_add(struct finding_log *log, const struct findings *findings, double from_s,
		     double to_s);
void finding_log_free(struct finding_log *log);

#endif
