/* SPDX-License-Identifier: MIT */
/* The requests that are about time, measuring or saving, whichever view is shown. */
#ifndef SCHEDTOP_UI_COMMANDS_H
#define SCHEDTOP_UI_COMMANDS_H

#include "ui/keys.h"
#include "ui/player/player.h"

/* Carries out such a request. Returns false if the request is of another kind. */
bool commands_act(struct player *player, struct request request);

#endif
