/* SPDX-License-Identifier: MIT */
/* The last two lines: what this machine or recording lacks, and the keys that matter now. */
#ifndef SCHEDTOP_UI_FOOTER_H
#define SCHEDTOP_UI_FOOTER_H

#include "ui/player/player.h"
#include "ui/player/scene.h"

void footer_draw_notes(const struct scene *scene, struct pen pen);
void footer_draw_keys(const struct scene *scene, const struct player *player, struct pen pen);

#endif
