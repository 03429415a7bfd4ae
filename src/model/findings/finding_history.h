/* SPDX-License-Identifier: MIT */
/*
 * What each of the last few intervals showed. What the dashboard names depends on those and on
 * nothing else, so a replay shows what the live run did, however the cursor got there.
 */
#ifndef SCHEDTOP_MODEL_FINDINGS_FINDING_HISTORY_H
#define SCHEDTOP_MODEL_FINDINGS_FINDING_HISTORY_H

#include "model/findings/findings.h"

enum {
	FINDING_HISTORY = 8,
	/* A finding that is not conclusive must show twice within this many intervals. */
	FINDING_VOTERS = 3
};

/* Zero-initialise one. */
struct finding_history {
	struct examined_interval {
		struct findings found;
		double elapsed_s;
	} intervals[FINDING_HISTORY]; /* the newest first */
	size_t count;
};

/* Examines the interval, and forgets the oldest. */
void finding_history_push(struct finding_history *history, const struct interval *interval);
/* Leaves it empty. */
void finding_history_free(struct finding_history *history);

/* Whether the problem was conclusive in some interval, or showed twice in close succession. */
bool finding_history_confirms(const struct finding_history *history, const struct finding *finding);
/* The newest interval's superseded finding, if what took its place keeps going unconfirmed. */
const struct finding *finding_history_last_resort(const struct finding_history *history);
/*
 * The confirmed problems, each as it last showed. Those that still hold come first, and then the
 * costliest over the whole history. A run's first interval needs no confirming.
 */
struct findings finding_history_recent(const struct finding_history *history);

#endif
