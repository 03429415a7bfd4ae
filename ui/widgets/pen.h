/* SPDX-License-Identifier: MIT */
/*
 * All drawing goes through a pen: a stretch of one line, which is used up from the left. Nothing
 * lands outside it and any text is made safe, so views need no care for small screens or odd names.
 */
#ifndef SCHEDTOP_UI_WIDGETS_PEN_H
#define SCHEDTOP_UI_WIDGETS_PEN_H

#include <curses.h>
#include <wchar.h>

#include "report/document.h"
#include "ui/keys.h"

/* Chooses the colours and glyphs, after the terminal is open. */
void theme_init(bool ascii);
/*
 * The style for a CPU, by the mean number of tasks that wait for it. NAN means not measured, and
 * gets a style of its own, so that it does not look like an empty queue.
 */
enum style style_of_queue(double queue);

struct area {
	int x, y;
	int width, height;
};

struct pen {
	int x, y;
	int room;    /* 0 for a line that is off the screen */
	WINDOW *pad; /* of the page that it writes on; NULL for the screen itself */
};

/*
 * The _take functions, pen_top() and pen_bottom() remove lines from @area and return them. They
 * return fewer if the area has too few.
 */
struct area area_take_top(struct area *area, int height);
struct area area_take_bottom(struct area *area, int height);
struct area area_inset(struct area area, int columns, int rows);

struct pen pen_on_row(struct area area, int row);
struct pen pen_top(struct area *area);
struct pen pen_bottom(struct area *area);
/* These remove @width columns from the pen's left or right end, and return a pen for them. */
struct pen pen_take(struct pen *pen, int width);
struct pen pen_take_right(struct pen *pen, int width);
/* A column's part of the line. */
struct pen pen_at(struct pen line, struct doc_place place);

/* Text that does not fit ends in an ellipsis. */
void pen_text(struct pen *pen, enum style style, const char *text);
void pen_printf(struct pen *pen, enum style style, const char *format, ...) PRINTF_LIKE(3, 4);
/* The tail is faint. It is kept whole, and the text before it is cut. */
void pen_text_and_tail(struct pen *pen, enum style style, const char *text, const char *tail);
/* Both fill a cell of @width. A figure is right-aligned, and is left out rather than cut. */
void pen_label(struct pen *pen, enum style style, int width, const char *text);
void pen_figure(struct pen *pen, enum style style, int width, const char *text);
void pen_repeat(struct pen *pen, enum style style, wchar_t glyph, int count);
/* Highlights what has been drawn in the pen's stretch, to show that the cursor is on it. */
void pen_select(struct pen pen);

/* "── idle ──": the line of headings that each stand over several columns. */
void draw_column_groups(struct pen line, const struct doc_place *places, size_t count);
/* Wraps the text, and cuts it at the end of the last line. Returns how many lines it took. */
int draw_wrapped(struct area area, enum style style, const char *text);

int text_width(const char *text);

/*
 * A hotspot is a part of the screen that takes clicks. The code that draws something also says
 * what a click on it asks for, so the code for the mouse needs to know no layout.
 */
void hotspots_clear(void);
void hotspot_add_area(struct area area, enum action action, int argument);
void hotspot_add(struct pen pen, enum action action, int argument);
/* What a click there asks for. Where hotspots overlap, the last one added wins. */
struct request hotspot_at(int x, int y);

#endif
