/* SPDX-License-Identifier: MIT */
/* Whatever draws a column says what it means, so the help explains just those that were in sight.
 */
#ifndef SCHEDTOP_UI_WIDGETS_LEGEND_H
#define SCHEDTOP_UI_WIDGETS_LEGEND_H

#include "model/metrics/metric.h"
#include "ui/widgets/page.h"

void legend_clear(void);
/* @meaning must outlive the frame. A term that is already there is passed over. */
void legend_add(const char *term, const char *meaning);
/* @group is the heading over its heading, or NULL. */
void legend_add_metric(const char *group, const struct metric *metric);
/* Under that heading, unless there is nothing to explain. */
void legend_draw(struct page *page, const char *heading);

#endif
