// SPDX-License-Identifier: MIT
#include "report/prose.h"

#include <stdarg.h>
#include <string.h>

#include "base/text.h"

void prose_paragraph(FILE *out, const char *lead, const char *format, ...)
{
	const int indent = (int)strlen(lead);
	char raw[2048], text[4 * sizeof(raw)];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(raw, sizeof(raw), format, arguments);
	va_end(arguments);
	for (const char *rest = text_printable(text, sizeof(text), raw); *rest; lead = "") {
		const char *line = rest;
		const size_t length = text_take_line(&rest, PROSE_WIDTH - indent);

		fprintf(out, "%-*s%.*s\n", indent, lead, (int)length, line);
	}
}

void prose_name(FILE *out, const char *name, int width, bool pad)
{
	char text[1024];
	const char *end = text_printable(text, sizeof(text), name);

	for (; *end && width > 0; width--)
		text_next(&end);
	fprintf(out, "%.*s%*s", (int)(end - text), text, pad ? MAX(width, 0) : 0, "");
}

int prose_width(const struct columns *columns)
{
	int width = 0;

	for (size_t i = 0; i < columns->count; i++)
		width += metric_width(columns->metrics[i]);
	return width;
}

void prose_headings(FILE *out, const struct columns *columns)
{
	for (size_t i = 0; i < columns->count; i++)
		fprintf(out, " %*s", metric_width(columns->metrics[i]) - 1,
			columns->metrics[i]->heading);
}

void prose_cells(FILE *out, const struct columns *columns, const void *subject)
{
	for (size_t i = 0; i < columns->count; i++)
		fprintf(out, " %*s", metric_width(columns->metrics[i]) - 1,
			metric_format(columns->metrics[i], subject).text);
}
