// SPDX-License-Identifier: MIT
#include "base/shell.h"

#include <stdbool.h>
#include <string.h>

#define PLAIN "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+.,:/@"

/* A newline stays between the quotes, since $(printf) would drop it. */
static bool needs_octal(unsigned char byte)
{
	return byte && byte != '\n' && (byte < ' ' || byte > '~');
}

/* $'\033' would be shorter, but dash does not know it. */
static const char *append_octal(struct buffer *command, const char *text)
{
	buffer_printf(command, "'\"$(printf '");
	for (; needs_octal((unsigned char)*text); text++)
		buffer_printf(command, "\\%03o", (unsigned char)*text);
	buffer_printf(command, "')\"'");
	return text;
}

void shell_append_word(struct buffer *command, const char *text)
{
	if (*text && !text[strspn(text, PLAIN)]) {
		buffer_printf(command, "%s", text);
		return;
	}
	buffer_printf(command, "'");
	while (*text) {
		if (needs_octal((unsigned char)*text))
			text = append_octal(command, text);
		else if (*text++ == '\'')
			buffer_printf(command, "'\\''");
		else
			buffer_append(command, text - 1, 1);
	}
	buffer_printf(command, "'");
}
