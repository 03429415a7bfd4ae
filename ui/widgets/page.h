/* SPDX-License-Identifier: MIT */
/* Text that scrolls. A view writes every line of it, and those off the screen cost next to nothing.
 */
#ifndef SCHEDTOP_UI_WIDGETS_PAGE_H
#define SCHEDTOP_UI_WIDGETS_PAGE_H

#include "ui/keys.h"
#include "ui/player/scene.h"

/* It outlives a frame, to keep its place. Zero-initialise one. */
struct page {
	struct area area;
	int top;
	int nr_lines;
};

void page_begin(struct page *page, struct area area);
void page_end(const struct page *page);
/* Whether it was a movement. */
bool page_act(struct page *page, struct request request);

struct pen page_line(struct page *page);
/* After a blank line, unless it is the first. The pen has what is left of the line. */
struct pen page_heading(struct page *page, const char *format, ...) PRINTF_LIKE(2, 3);
/* Wraps, indented by the width of @lead. Empty text takes no line. */
void page_paragraph(struct page *page, enum style style, const char *lead, const char *format, ...)
	PRINTF_LIKE(4, 5);

/* A term in a cell of that width, and its meaning wrapped beside it. */
void page_definition(struct page *page, const char *term, int width, const char *meaning);
/* Ends a line with what its figures mean, or puts that underneath if there is no room. */
void page_explain(struct page *page, struct pen pen, const char *meaning);
/* A line for each: name, value, and its meaning or why it is missing. */
void page_metrics(struct page *page, const struct metric *metrics, size_t count,
		  const void *subject);

#endif
