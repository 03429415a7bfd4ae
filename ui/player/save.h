/* SPDX-License-Identifier: MIT */
/* The s key. */
#ifndef SCHEDTOP_UI_PLAYER_SAVE_H
#define SCHEDTOP_UI_PLAYER_SAVE_H

#include "ui/player/player.h"

/* Writes the marked range, or else the history, to a new file in the current folder. */
void save_snapshot(const struct player *player);

#endif
