/* SPDX-License-Identifier: MIT */
/* Above the CPUs: why tasks wait, who waits and behind whom, and what the balancer does. */
#ifndef SCHEDTOP_UI_VIEWS_CPUS_OVERVIEW_H
#define SCHEDTOP_UI_VIEWS_CPUS_OVERVIEW_H

#include "ui/player/scene.h"

enum {
	LEAST_OVERVIEW = 4
};

/* The lines that it could use of the area. They do not vary with the load, so the CPUs stay put. */
int overview_height(const struct scene *scene, struct area area);
void overview_draw(const struct scene *scene, struct area area);

#endif
