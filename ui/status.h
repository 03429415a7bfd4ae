/* SPDX-License-Identifier: MIT */
/* Messages and questions, which take the place of the notes and keys at the foot of the screen. */
#ifndef SCHEDTOP_UI_STATUS_H
#define SCHEDTOP_UI_STATUS_H

#include <stdint.h>

#include "ui/widgets/pen.h"

/* A message stays until the next key, or for some seconds. */
void status_say(const char *format, ...) PRINTF_LIKE(1, 2);
void status_complain(const char *text);
void status_dismiss(void);
/* When the message is due to go, on the monotonic clock, or NEVER. */
uint64_t status_due_ns(void);
/* Shows the text without waiting for a redraw. For the progress of long work. */
void status_announce(const char *text);
/*
 * Draws the message, if any, on lines that it takes from the bottom of @area. Returns whether there
 * was a message.
 */
bool status_draw(struct area *area);

enum {
	ANSWER_SIZE = 256
};

struct question {
	const char *prompt;
	void (*answer)(void *context, const char *text);
	void *context;
	bool as_typed; /* @answer is called after every key, and with "" if the user backs out */
};

void question_ask(struct question question);
/* Both return whether a question is open. An open question takes every key. */
bool question_take_key(int key);
bool question_draw(struct pen pen);

#endif
