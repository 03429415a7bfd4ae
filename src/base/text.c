// SPDX-License-Identifier: MIT
#include "base/text.h"

#include <iconv.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum {
	REPLACEMENT = 0xfffd,
	LAST_CHARACTER = 0x10ffff,
	LONGEST_CHARACTER = 4
};

void text_copy(char *to, size_t size, const char *from)
{
	const size_t length = strnlen(from, size - 1);

	memmove(to, from, length);
	to[length] = '\0';
}

void text_append(char *to, size_t size, const char *format, ...)
{
	const size_t used = strlen(to);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(to + used, size - used, format, arguments);
	va_end(arguments);
}

/* iconv rather than mbrtowc: names are UTF-8 whatever the user's locale is. */
wchar_t text_next(const char **text)
{
	static iconv_t decoder;
	char bytes[LONGEST_CHARACTER + 1];
	wchar_t character = 0;
	char *in = bytes, *out = (char *)&character;
	size_t in_left, out_left = sizeof(character);

	if ((unsigned char)**text < 0x80)
		return *(*text)++;
	if (!decoder)
		decoder = iconv_open("WCHAR_T", "UTF-8");
	TEXT_COPY(bytes, *text);
	in_left = strlen(bytes);
	iconv(decoder, &in, &in_left, &out, &out_left);
	if (out_left || character > LAST_CHARACTER) {
		++*text;
		return REPLACEMENT;
	}
	*text += in - bytes;
	return character;
}

/* C0 and C1 controls, line separators, and the marks that reorder the text after them. */
static bool acts_on_terminal(wchar_t c)
{
	return c < 0x20 || (c >= 0x7f && c < 0xa0) || (c >= 0x2028 && c <= 0x202e) ||
	       (c >= 0x2066 && c <= 0x2069);
}

static const char *escaped(char *spelling, size_t size, wchar_t c)
{
	if (c == '\n')
		return "\\n";
	if (c == '\t')
		return "\\t";
	snprintf(spelling, size, c < 0x80 ? "\\x%02x" : "\\u%04x", (unsigned int)c);
	return spelling;
}

static const char *clean(char *to, size_t size, const char *from, bool for_terminal)
{
	size_t used = 0;

	while (*from) {
		const char *piece = from;
		const wchar_t character = text_next(&from);
		size_t length = (size_t)(from - piece);
		char spelling[16];

		if (character == REPLACEMENT) {
			piece = "\xef\xbf\xbd";
			length = strlen(piece);
		} else if (for_terminal && acts_on_terminal(character)) {
			piece = escaped(spelling, sizeof(spelling), character);
			length = strlen(piece);
		}
		if (used + length >= size)
			break;
		memcpy(to + used, piece, length);
		used += length;
	}
	to[used] = '\0';
	return to;
}

const char *text_valid(char *to, size_t size, const char *from)
{
	return clean(to, size, from, false);
}

const char *text_printable(char *to, size_t size, const char *from)
{
	return clean(to, size, from, true);
}

size_t text_take_line(const char **text, int width)
{
	const char *start = *text, *end = start, *space = NULL;

	for (int column = 0; *end && column < MAX(width, 1); column++) {
		if (*end == ' ' && end > start)
			space = end;
		text_next(&end);
	}
	if (*end && *end != ' ' && space)
		end = space;
	*text = end + strspn(end, " ");
	while (end > start && end[-1] == ' ')
		end--;
	return (size_t)(end - start);
}
