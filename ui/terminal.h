/* SPDX-License-Identifier: MIT */
/* The terminal: taking it, reading it, and giving it back however the run ends. */
#ifndef SCHEDTOP_UI_TERMINAL_H
#define SCHEDTOP_UI_TERMINAL_H

#include <poll.h>
#include <stdbool.h>

#include "base/error.h"

enum {
	/* Besides these, a key is a character or, negated, one of ncurses's KEY_ codes. */
	TERMINAL_NO_KEY = 0,
	TERMINAL_GONE = -1
};

struct keystroke {
	int key;
	int x, y; /* of a click */
};

bool terminal_is_capable(void);
int terminal_open(struct error *error);
void terminal_close(void);

/* Poll this descriptor, and pass the result to terminal_read(), which never blocks. */
struct pollfd terminal_pollfd(void);
struct keystroke terminal_read(const struct pollfd *polled);

/*
 * Writes ASCII text from that place on, and leaves it to the terminal to wrap. A terminal remembers
 * the lines that it wrapped itself, and joins them again when the user copies them.
 */
void terminal_write_unbroken(int x, int y, const char *text);
bool terminal_can_wrap(void);
/*
 * Call before each redraw. It repaints the screen after wrapped text, because the terminal would
 * still treat those lines as one when new text is drawn on them.
 */
void terminal_forget_wraps(void);

/* Whether the window was resized, or we were stopped and continued, since the last call. */
bool terminal_catch_up(void);

#endif
