/* SPDX-License-Identifier: MIT */
/* The requests that are about time, measuring or saving, whichever view is shown. */
#ifndef SCHEDTOP_UI_COMMANDS_H
#define SCHEDTOP_UI_COMMANDS_H

#include "ui/keys.h"
#include "ui/player/player.h"

/* Returns whether the request was one of them. */
bool commands_act(struct player *player, struct request request);

#endif
