// SPDX-License-Identifier: MIT
#include "report/markdown/markdown.h"

#include <string.h>

#include "base/text.h"

void markdown_text(FILE *out, const char *text)
{
	char printable[8192];

	for (text = text_printable(printable, sizeof(printable), text); *text; text++) {
		if (strchr("\\`*_[]<>|&~#$", *text))
			fputc('\\', out);
		fputc(*text, out);
	}
}

void markdown_paragraph(FILE *out, const char *lead, const char *text)
{
	if (!*text)
		return;
	fputs(lead, out);
	markdown_text(out, text);
	fputs("\n\n", out);
}

void markdown_row(FILE *out, const char *const *cells, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		fputs("| ", out);
		markdown_text(out, cells[i]);
		fputc(' ', out);
	}
	fputs("|\n", out);
}

void markdown_headings(FILE *out, const char *const *cells, size_t count, size_t nr_left)
{
	markdown_row(out, cells, count);
	for (size_t i = 0; i < count; i++)
		fputs(i < nr_left ? "| --- " : "| ---: ", out);
	fputs("|\n", out);
}
