// SPDX-License-Identifier: MIT
#include "ui/widgets/theme.h"

#include <langinfo.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"

enum {
	NO_COLOUR = -1
};

/* The background is never set, and the 256 colours are mid-tones that read on light and on dark. */
static const struct look {
	attr_t attributes;
	short of_8;
	short of_256;
} looks[NR_STYLES] = {
	[STYLE_PLAIN] = { A_NORMAL, NO_COLOUR, NO_COLOUR },
	[STYLE_FAINT] = { A_DIM, NO_COLOUR, 244 },
	[STYLE_STRONG] = { A_BOLD, NO_COLOUR, NO_COLOUR },
	[STYLE_ACCENT] = { A_NORMAL, COLOR_CYAN, 32 },
	[STYLE_SECOND] = { A_NORMAL, COLOR_MAGENTA, 133 },
	[STYLE_CALM] = { A_NORMAL, COLOR_GREEN, 35 },
	[STYLE_WARNING] = { A_NORMAL, COLOR_YELLOW, 130 },
	[STYLE_ALARM] = { A_BOLD, COLOR_RED, 167 },
	[STYLE_SELECTED] = { A_REVERSE, NO_COLOUR, NO_COLOUR },
};

static const wchar_t glyphs[] = L"▁▂▃▄▅▆▇█■─│╭╮╰╯━┃┏┓┗┛▸▾▲▼…×·░▒▓";
static const char stand_ins[] = "_.,:-=*##-|++++=|####>v^v>x.:o*";
_Static_assert(ARRAY_SIZE(glyphs) == ARRAY_SIZE(stand_ins), "one stand-in for each glyph");

static bool coloured, ascii_only;

void theme_init(bool ascii)
{
	const char *no_color = getenv("NO_COLOR");

	ascii_only = ascii || strcmp(nl_langinfo(CODESET), "UTF-8") != 0;
	coloured = !(no_color && no_color[0]) && has_colors() && start_color() == OK &&
		   use_default_colors() == OK;
	for (int style = STYLE_PLAIN + 1; coloured && style < NR_STYLES; style++)
		init_extended_pair(style, COLORS == 256 ? looks[style].of_256 : looks[style].of_8,
				   NO_COLOUR);
}

attr_t theme_attributes(enum style style)
{
	/* Grey shows on a light background, where xterm's dim black is still black. */
	if (style == STYLE_FAINT && coloured && COLORS == 256)
		return (attr_t)COLOR_PAIR(style);
	return looks[style].attributes | (coloured ? (attr_t)COLOR_PAIR(style) : 0);
}

wchar_t theme_glyph(wchar_t character)
{
	const wchar_t *glyph;

	if (character < 0x80)
		return character;
	if (!ascii_only)
		return wcwidth(character) < 0 ? L'?' : character;
	glyph = wcschr(glyphs, character);
	return glyph ? (unsigned char)stand_ins[glyph - glyphs] : L'?';
}

enum style style_of_queue(double queue)
{
	if (isnan(queue))
		return STYLE_ACCENT;
	return queue >= 0.95 ? STYLE_ALARM : queue >= 0.25 ? STYLE_WARNING : STYLE_CALM;
}
