/* SPDX-License-Identifier: MIT */
/* Whatever is drawn says what a click on it asks for, so the mouse needs no knowledge of layouts.
 */
#ifndef SCHEDTOP_UI_WIDGETS_HOTSPOTS_H
#define SCHEDTOP_UI_WIDGETS_HOTSPOTS_H

#include "ui/keys.h"
#include "ui/widgets/pen.h"

void hotspots_clear(void);
void hotspot_add_area(struct area area, enum action action, int argument);
void hotspot_add(struct pen pen, enum action action, int argument);
/* Of those that overlap, the last one drawn wins. */
struct request hotspot_at(int x, int y);

#endif
