/* SPDX-License-Identifier: MIT */
/*
 * A stretch of the timeline, added up: a report's whole run, or what lies between the mark and the
 * cursor. Zero-initialise one.
 */
#ifndef SCHEDTOP_ENGINE_RANGE_H
#define SCHEDTOP_ENGINE_RANGE_H

#include "engine/frame.h"
#include "model/findings/history.h"

struct range {
	struct interval window;
	struct finding_log findings;
	double start_s; /* on the timeline */
};

/* Adds the interval that the frame stands on. */
void range_add(struct range *range, const struct frame *frame);
/* Leaves the empty range. */
void range_free(struct range *range);

#endif
