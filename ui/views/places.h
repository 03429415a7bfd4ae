/* SPDX-License-Identifier: MIT */
/* The part of a detail page that shows on which CPUs some tasks ran. */
#ifndef SCHEDTOP_UI_VIEWS_PLACES_H
#define SCHEDTOP_UI_VIEWS_PLACES_H

#include "ui/widgets/page.h"

/* @wanted is given tasks of the scene's own table. */
void places_draw(struct page *page, const struct scene *scene, task_filter wanted,
		 const void *context);

#endif
