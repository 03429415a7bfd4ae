/* SPDX-License-Identifier: MIT */
/* Bars and histories. A fraction runs from 0 to 1, and is NAN where nothing was measured. */
#ifndef SCHEDTOP_UI_WIDGETS_CHARTS_H
#define SCHEDTOP_UI_WIDGETS_CHARTS_H

#include "ui/player/scene.h"

void chart_bar(struct pen *pen, enum style style, int width, double fraction);
/* A bar for how busy the CPUs are, in the colour of their queue. */
void chart_busy(struct pen *pen, int width, const struct cpu_interval *cpus);
/* The glyph for one cell of a column that is @height cells tall; @row counts from the bottom. */
wchar_t chart_column_glyph(double fraction, int row, int height);

/* The digest of the interval @ago steps before the one on the screen, or NULL. */
const struct digest *chart_digest_ago(const struct scene *scene, int ago);

enum history_kind {
	HISTORY_BUSY,
	HISTORY_QUEUE,
	HISTORY_CPUS_USED,
	HISTORY_IPC
};

struct history {
	enum history_kind kind;
	int subject; /* a CPU's id, or a side of the comparison */
	double full; /* the figure at the top of the chart */
};

/* The highest figure of the last @count intervals, or 0. */
double history_peak(const struct scene *scene, struct history history, int count);
/* "0 to 100%, last 33s", for a chart of that many columns. */
struct short_string history_caption(const struct scene *scene, struct history history, int count);
/* The total length of the last @count intervals, or of as many as there are. */
struct short_string history_span(const struct scene *scene, int count);
/* Draws a column for each interval, with the one on the screen at the right edge. */
void chart_history(const struct scene *scene, struct area area, struct history history);
void chart_spark(const struct scene *scene, struct pen pen, struct history history);

#endif
