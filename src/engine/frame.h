/* SPDX-License-Identifier: MIT */
/*
 * A cursor on the timeline, with all that holds where it stands. Stepping forward reuses the work
 * of the step before, and seeking redoes it, to the same findings.
 */
#ifndef SCHEDTOP_ENGINE_FRAME_H
#define SCHEDTOP_ENGINE_FRAME_H

#include "engine/timeline.h"
#include "model/findings/history.h"
#include "model/groups/selection.h"

/* Zero-initialise all but the first two. */
struct frame {
	struct timeline *timeline;
	const struct selection *selection;

	size_t position; /* 0 until there is an interval */
	struct interval interval;
	struct findings findings;      /* those that hold, then those that lately did */
	struct comparison *comparison; /* from attaching up to here; NULL if there is none */
	struct finding_history history;
};

/* To the next interval. Fails, and stays, if there is none yet. */
bool frame_step(struct frame *frame);
/* To the interval that ends at @position, or the nearest that there is. */
bool frame_seek(struct frame *frame, size_t position);
void frame_free(struct frame *frame);

#endif
