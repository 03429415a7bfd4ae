/* SPDX-License-Identifier: MIT */
/* Works out digests and previews in spare time, so that the first screen need not wait for them. */
#ifndef SCHEDTOP_UI_PLAYER_BACKFILL_H
#define SCHEDTOP_UI_PLAYER_BACKFILL_H

#include "engine/timeline.h"

/* Zero-initialise it. */
struct backfill {
	size_t next; /* every interval before this one has its preview */
};

/*
 * First the sparklines' digests behind the cursor. Then previews: those that the files hold, a
 * spread from coarse to fine for the strip, and the rest in order. Says whether more are left.
 */
bool backfill_run(struct backfill *backfill, struct timeline *timeline, size_t cursor,
		  uint64_t until_ns);
/* From 0 up to, but never, 1. */
double backfill_progress(const struct backfill *backfill, const struct timeline *timeline);

#endif
