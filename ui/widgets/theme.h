/* SPDX-License-Identifier: MIT */
/* How things look: styles by meaning, and ASCII stand-ins for the glyphs. */
#ifndef SCHEDTOP_UI_WIDGETS_THEME_H
#define SCHEDTOP_UI_WIDGETS_THEME_H

#include <curses.h>
#include <stdbool.h>
#include <wchar.h>

enum style {
	STYLE_PLAIN,
	STYLE_FAINT,
	STYLE_STRONG,
	STYLE_ACCENT,
	STYLE_SECOND, /* side B, beside the accent's A */
	STYLE_CALM,
	STYLE_WARNING,
	STYLE_ALARM,
	STYLE_SELECTED,
	NR_STYLES
};

/* After the terminal is open. */
void theme_init(bool ascii);
attr_t theme_attributes(enum style style);
/* The character itself, if the terminal can show it. */
wchar_t theme_glyph(wchar_t character);

/* For a CPU, by the mean number of tasks that wait for it. NAN, for not measured, is not calm. */
enum style style_of_queue(double queue);

#endif
