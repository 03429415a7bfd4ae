/* SPDX-License-Identifier: MIT */
/* How waits and their culprits are drawn, in the Latency view and wherever else they appear. */
#ifndef SCHEDTOP_UI_VIEWS_LATENCY_LATENCY_PARTS_H
#define SCHEDTOP_UI_VIEWS_LATENCY_LATENCY_PARTS_H

#include "ui/widgets/page.h"

#define DELAYED_BY_MEANING \
	"what held its CPU most while it waited; \"short waits\" are under 256us and not examined"

/* Its name, share and bar. @whole is of the list that it is in. */
void draw_culprit(struct pen pen, const struct wait_summary *whole, const struct culprit *culprit);
/* The cell of a table. */
void draw_main_culprit(struct pen pen, const struct wait_summary *summary);
/* Who held the CPU through the wait, from left to right. */
void draw_wait_strip(struct pen pen, const struct worst_wait *wait);
/* Lengths of wait against time, for a key of heat.h. It ends with the interval that is shown. */
void draw_heat_map(const struct scene *scene, struct area area, uint32_t key);
/* The time that a heat map of that width covers. */
struct short_string heat_map_caption(const struct scene *scene, int width);

/* Sections of a page. Each is left out if it has nothing to show. */
void page_waits(struct page *page, const struct interval *interval, const struct histogram *waits);
void page_culprits(struct page *page, const struct latency *latency);

/* @process is NULL for the whole machine. */
void latency_detail_open(const struct task_row *process);

#endif
