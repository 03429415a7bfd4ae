/* SPDX-License-Identifier: MIT */
/* The keys that write files: s, S and w. */
#ifndef SCHEDTOP_UI_PLAYER_SAVE_H
#define SCHEDTOP_UI_PLAYER_SAVE_H

#include "ui/player/player.h"

/* Writes the marked range, or else the history, to a new file in the current folder. */
void save_snapshot(const struct player *player);
/* Writes the marked range, or else the minutes up to the cursor, as a compressed recording. */
void save_excerpt(const struct player *player);
/* Starts recording a live run to such a file, or ends whatever recording there is. */
void save_toggle_recording(struct source *source);

#endif
