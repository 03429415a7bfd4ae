/* SPDX-License-Identifier: MIT */
/*
 * A page is text that scrolls and can be filtered. For each redraw, a view writes all of its lines
 * anew. What the view shares with a report comes as a document; other lines, such as charts, are
 * drawn with pens. All lines go to an ncurses pad, which is off the screen. page_end() then copies
 * to the screen the lines that pass the filter and are scrolled into sight.
 */
#ifndef SCHEDTOP_UI_WIDGETS_PAGE_H
#define SCHEDTOP_UI_WIDGETS_PAGE_H

#include "ui/player/scene.h"
#include "ui/status.h"

/* What the user typed after "/". Each page and each table has one. */
struct filter {
	char text[ANSWER_SIZE];
	bool changed; /* since the last redraw */
	bool matches_nothing;
};

/*
 * Zero-initialise one. A view keeps it between redraws, to remember the filter and the scrolling.
 */
struct page {
	struct filter filter;
	int top;      /* how many lines it is scrolled by */
	int nr_shown; /* how many lines passed the filter */

	struct area area;
	WINDOW *pad;
	struct page_line *lines;
	int nr_lines;
};

void page_begin(struct page *page, struct area area);
void page_end(struct page *page);
/* Scrolls. Returns whether the request was a movement. */
bool page_act(struct page *page, struct request request);

struct pen page_line(struct page *page);
/* A line that the filter shows or hides together with the one before it. */
struct pen page_continue(struct page *page);
/* Ends a section with a blank line, unless the page is still empty. */
void page_section(struct page *page);
/* Starts a section. The pen has what is left of the line. */
struct pen page_heading(struct page *page, const char *format, ...) PRINTF_LIKE(2, 3);
/* Wraps, indented by the width of @lead. Empty text takes no line. */
void page_paragraph(struct page *page, enum style style, const char *lead, const char *format, ...)
	PRINTF_LIKE(4, 5);
/* A term in a cell of that width, and its meaning wrapped beside it. */
void page_definition(struct page *page, const char *term, int width, const char *meaning);
/* Ends a line with what its figures mean, or puts that underneath if there is no room. */
void page_explain(struct page *page, struct pen pen, const char *meaning);
/* A line for each metric: its name, its value, and its meaning or why it is missing. */
void page_metrics(struct page *page, const struct metric *metrics, size_t count,
		  const void *subject);
/* Draws the document and empties it. The help of its columns and rows goes to the legend. */
void page_document(struct page *page, struct document *document);

/* Where a movement leads among @count lines, of which @page are in sight; -1 for other actions. */
int movement_target(enum action action, int line, int count, int page);
/* Returns @top, changed as little as it takes to bring @line into sight. */
int scroll_to(int line, int top, int count, int page);
/* Draws in the column to the right of the area, unless all lines are in sight. */
void draw_scrollbar(struct area area, int top, int count, int page);

/*
 * The legend explains the columns of the latest redraw. The code that draws a column adds its
 * meaning, and the help prints them all.
 */
void legend_clear(void);
/* @meaning is not copied. Nothing is added if it is NULL, or if the term is there already. */
void legend_add(const char *term, const char *meaning);
/* @group is the heading above the metric's own, or NULL. */
void legend_add_metric(const char *group, const struct metric *metric);
/* Prints nothing, not even @heading, if the legend is empty. */
void legend_draw(struct page *page, const char *heading);

#endif
