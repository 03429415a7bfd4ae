/* SPDX-License-Identifier: MIT */
/* Other people's text in a shell command that the user may paste. */
#ifndef SCHEDTOP_BASE_SHELL_H
#define SCHEDTOP_BASE_SHELL_H

#include "base/buffer.h"

/*
 * Appends a word that a POSIX shell reads as exactly @text. The word is printable ASCII, so no
 * output has to change it, and it survives any locale.
 */
void shell_append_word(struct buffer *command, const char *text);

#endif
