// SPDX-License-Identifier: MIT
#include "ui/widgets/page.h"

#include <stdarg.h>

#include "base/text.h"
#include "ui/widgets/list.h"

enum {
	NAME_WIDTH = 26,
	VALUE_WIDTH = 9,
	WIDEST_PARAGRAPH = 110
};

/* The page's length is known from the frame before. */
void page_begin(struct page *page, struct area area)
{
	*page = (struct page){ area, CLAMP(page->top, 0, page->nr_lines - area.height), 0 };
}

void page_end(const struct page *page)
{
	draw_scrollbar(page->area, page->top, page->nr_lines, page->area.height);
}

bool page_act(struct page *page, struct request request)
{
	const int top =
		movement_target(request.action, page->top, page->nr_lines, page->area.height);

	if (top >= 0)
		page->top = top;
	return top >= 0;
}

struct pen page_line(struct page *page)
{
	return pen_on_row(page->area, page->nr_lines++ - page->top);
}

struct pen page_heading(struct page *page, const char *format, ...)
{
	char text[256];
	va_list arguments;
	struct pen pen;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	page->nr_lines += page->nr_lines > 0;
	pen = page_line(page);
	pen_text(&pen, STYLE_STRONG, text);
	return pen;
}

void page_paragraph(struct page *page, enum style style, const char *lead, const char *format, ...)
{
	const int indent = text_width(lead),
		  width = CLAMP(page->area.width - indent, 1, WIDEST_PARAGRAPH);
	char raw[1024], text[2048];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(raw, sizeof(raw), format, arguments);
	va_end(arguments);
	for (const char *rest = text_printable(text, sizeof(text), raw); *rest; lead = "") {
		const char *line = rest;
		const size_t length = text_take_line(&rest, width);
		struct pen pen = page_line(page);

		pen_label(&pen, style == STYLE_PLAIN ? STYLE_FAINT : style, indent, lead);
		pen_printf(&pen, style, "%.*s", (int)length, line);
	}
}

void page_definition(struct page *page, const char *term, int width, const char *meaning)
{
	for (; *meaning; term = "") {
		const char *line = meaning;
		const size_t length =
			text_take_line(&meaning, MAX(page->area.width - width - 1, 1));
		struct pen pen = page_line(page);

		pen_label(&pen, STYLE_ACCENT, width, term);
		pen_printf(&pen, STYLE_PLAIN, "%.*s", (int)length, line);
	}
}

/* Decided by the page's width and not the pen's, which has none when it is off the screen. */
void page_explain(struct page *page, struct pen pen, const char *meaning)
{
	enum {
		TWO_COLUMNS = 120
	};

	if (page->area.width >= TWO_COLUMNS)
		pen_printf(&pen, STYLE_FAINT, "  %s", meaning);
	else
		page_paragraph(page, STYLE_FAINT, "    ", "%s", meaning);
}

void page_metrics(struct page *page, const struct metric *metrics, size_t count,
		  const void *subject)
{
	const int used = NAME_WIDTH + VALUE_WIDTH + 2;

	for (const struct metric *metric = metrics; metric < ARRAY_END(metrics, count); metric++) {
		const struct value value = metric_value(metric, subject);
		const char *meaning = value.why ? reasons[value.why].sentence : metric->help;
		struct pen pen = page_line(page);

		pen_label(&pen, STYLE_PLAIN, NAME_WIDTH, metric->name);
		pen_figure(&pen, style_of_value(value), VALUE_WIDTH,
			   format_value(value, metric->unit).text);
		pen_take(&pen, 2);
		for (int width = MAX(page->area.width - used, 1); *meaning;) {
			const char *line = meaning;
			const size_t length = text_take_line(&meaning, width);

			pen_printf(&pen, STYLE_FAINT, "%.*s", (int)length, line);
			if (!*meaning || page->area.width <= 2 * VALUE_WIDTH + used)
				break;
			pen = page_line(page);
			pen_take(&pen, used);
		}
	}
}
