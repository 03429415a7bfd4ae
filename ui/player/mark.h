/* SPDX-License-Identifier: MIT */
/* What lies between the mark and the cursor, added up a slice at a time so that keys still work. */
#ifndef SCHEDTOP_UI_PLAYER_MARK_H
#define SCHEDTOP_UI_PLAYER_MARK_H

#include "engine/range.h"

/* Zero-initialise all but the adder, which is a fresh frame. */
struct mark {
	size_t position; /* 0 for no mark */
	struct range range;
	struct comparison *comparison; /* over the range; NULL if there is none */
	double progress;	       /* from 0 to 1 */

	size_t first;	    /* of the range */
	struct frame adder; /* stands on its last interval so far */
};

/* 0 takes the mark away. */
void mark_set(struct mark *mark, size_t position);
/* Says whether there is more to add. */
bool mark_add_up(struct mark *mark, size_t cursor, uint64_t until_ns);
void mark_free(struct mark *mark);

#endif
