/* SPDX-License-Identifier: MIT */
/* The timeline strip: load over the whole run, and under it findings, the mark and the cursor. */
#ifndef SCHEDTOP_UI_STRIP_H
#define SCHEDTOP_UI_STRIP_H

#include "ui/player/player.h"
#include "ui/widgets/pen.h"

enum {
	STRIP_HEIGHT = 2
};

void strip_draw(const struct player *player, struct area area);

#endif
