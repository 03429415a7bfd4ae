// SPDX-License-Identifier: MIT
#include "ui/keys.h"

#include <curses.h>

#include "base/util.h"

#define CONTROL(letter) ((letter)&0x1f)

const struct binding bindings[NR_KEY_ACTIONS] = {
	[ACTION_VIEW] = { "1-9", "view", "go to that view", { 0 }, "Moving" },
	[ACTION_NEXT_VIEW] = { "Tab", "view", "the next view", { '\t' }, NULL },
	[ACTION_PREVIOUS_VIEW] = { "Shift-Tab", "view", "the view before", { -KEY_BTAB }, NULL },
	[ACTION_UP] = { "Up k", "up", "up", { -KEY_UP, 'k' }, NULL },
	[ACTION_DOWN] = { "Down j", "scroll", "down", { -KEY_DOWN, 'j' }, NULL },
	[ACTION_LEFT] = { "Left h", "left", "left, or fold", { -KEY_LEFT, 'h' }, NULL },
	[ACTION_RIGHT] = { "Right l", "right", "right, or unfold", { -KEY_RIGHT, 'l' }, NULL },
	[ACTION_PAGE_UP] = { "PgUp", "page", "a page up", { -KEY_PPAGE }, NULL },
	[ACTION_PAGE_DOWN] = { "PgDn", "page", "a page down", { -KEY_NPAGE }, NULL },
	[ACTION_FIRST] = { "Home g", "first", "to the top", { -KEY_HOME, 'g' }, NULL },
	[ACTION_LAST] = { "End G", "last", "to the bottom", { -KEY_END, 'G' }, NULL },
	[ACTION_OPEN] = { "Enter",
			  "detail",
			  "all about the row under the cursor",
			  { '\r', '\n', -KEY_ENTER },
			  NULL },
	[ACTION_BACK] = { "Esc",
			  "back",
			  "back; clears a filter",
			  { CONTROL('['), -KEY_BACKSPACE },
			  NULL },
	[ACTION_EVIDENCE] = { "!", "why", "the evidence for the top finding", { '!' }, NULL },

	[ACTION_UNFOLD] = { "+",
			    "unfold",
			    "unfold a domain, group or process",
			    { '+', '=' },
			    "Arranging" },
	[ACTION_FOLD] = { "-", "fold", "fold it", { '-' }, NULL },
	[ACTION_FOLD_ALL] = { "*", "all", "unfold or fold everything", { '*' }, NULL },
	[ACTION_LAYOUT] = { "v",
			    "layout",
			    "panels, rows or heat map; other columns",
			    { 'v' },
			    NULL },
	[ACTION_SORT_LEFT] = { "<", "sort", "sort by the column to the left", { '<' }, NULL },
	[ACTION_SORT_RIGHT] = { ">", "sort", "sort by the column to the right", { '>' }, NULL },
	[ACTION_REVERSE] = { "R", "reverse", "reverse the order", { 'R' }, NULL },
	[ACTION_FILTER] = { "/",
			    "filter",
			    "show only the rows or lines that match",
			    { '/' },
			    NULL },
	[ACTION_THREADS] = { "H", "threads", "list threads, or processes", { 'H' }, NULL },
	[ACTION_GROUP_BY] = { "B",
			      "group by",
			      "group by cgroup, name, user or process tree",
			      { 'B' },
			      NULL },
	[ACTION_OTHER_RUN] = { "o", "old/new", "in a diff, look at the other run", { 'o' }, NULL },

	[ACTION_PAUSE] = { "Space",
			   "pause",
			   "pause or go on; sampling never stops",
			   { ' ' },
			   "Time" },
	[ACTION_STEP] = { "t", "step", "one interval on", { 't' }, NULL },
	[ACTION_STEP_BACK] = { "T", "back", "one interval back", { 'T' }, NULL },
	[ACTION_LEAP] = { "]", "leap", "a tenth of the timeline on", { ']' }, NULL },
	[ACTION_LEAP_BACK] = { "[", "leap", "a tenth of the timeline back", { '[' }, NULL },
	[ACTION_JUMP] = { "b",
			  "jump",
			  "jump to 1:30, 50% or a time of day, @03:10",
			  { 'b' },
			  NULL },
	[ACTION_NEXT_EPISODE] = { "n", "next", "to the next episode of a finding", { 'n' }, NULL },
	[ACTION_PREVIOUS_EPISODE] = { "N", "previous", "to the episode before", { 'N' }, NULL },
	[ACTION_FASTER] = { "}", "faster", "play twice as fast", { '}' }, NULL },
	[ACTION_SLOWER] = { "{", "slower", "play half as fast", { '{' }, NULL },
	[ACTION_MARK] = { "m",
			  "mark",
			  "add up from here to the cursor; again to stop",
			  { 'm' },
			  NULL },
	[ACTION_TOTALS] = { "r", "totals", "totals since the mark, or rates", { 'r' }, NULL },

	[ACTION_DELAY] = { "d", "delay", "change the time between samples", { 'd' }, "Measuring" },
	[ACTION_SCHEDSTATS] = { "e",
				"schedstats",
				"turn schedstats on until schedtop exits",
				{ 'e' },
				NULL },
	[ACTION_EXACT] = { "x", "exact", "follow every context switch, or stop", { 'x' }, NULL },
	[ACTION_COMPARE] = { "c",
			     "compare",
			     "mark a process; a second starts a comparison",
			     { 'c' },
			     NULL },
	[ACTION_SNAPSHOT] = { "s", "save", "save the history, or the marked range", { 's' }, NULL },
	[ACTION_EXCERPT] = { "S",
			     "excerpt",
			     "save the marked range, or 5 minutes, compressed",
			     { 'S' },
			     NULL },
	[ACTION_RECORD] = { "w", "record", "record to a compressed file, or stop", { 'w' }, NULL },
	[ACTION_REDRAW] = { "Ctrl-L",
			    "redraw",
			    "draw the screen again",
			    { CONTROL('L') },
			    "Other" },
	[ACTION_HELP] = { "?", "help", "this help", { '?', -KEY_F(1) }, NULL },
	[ACTION_QUIT] = { "q", "quit", "quit", { 'q' }, NULL },
};

struct request request_of_key(int key)
{
	if (key >= '1' && key <= '9')
		return (struct request){ ACTION_VIEW, key - '1' };
	for (enum action action = 0; key && action < NR_KEY_ACTIONS; action++)
		for (size_t i = 0; i < ARRAY_SIZE(bindings[action].keys); i++)
			if (bindings[action].keys[i] == key)
				return (struct request){ action, 0 };
	return (struct request){ ACTION_NONE, 0 };
}
