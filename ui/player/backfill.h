/* SPDX-License-Identifier: MIT */
/* Works out digests in spare time, so that the first screen need not wait for them. */
#ifndef SCHEDTOP_UI_PLAYER_BACKFILL_H
#define SCHEDTOP_UI_PLAYER_BACKFILL_H

#include "engine/timeline.h"

/* Those behind the cursor first, then the whole from coarse to fine. Says whether more are left. */
bool backfill_digests(struct timeline *timeline, size_t cursor, uint64_t until_ns);

#endif
