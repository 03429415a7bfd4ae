// SPDX-License-Identifier: MIT
#include "ui/widgets/page.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "ui/terminal.h"
#include "ui/widgets/charts.h"

enum {
	NAME_WIDTH = 26,
	VALUE_WIDTH = 9,
	WIDEST_PARAGRAPH = 110,
	LEAST_WIDTH_FOR_EXPLANATIONS = 120,
	FIRST_PAD_HEIGHT = 64,
	MOST_LINE_BYTES = 4096,
	LEAST_TERM_WIDTH = 9
};

/* An item is a line and those that continue it. The filter shows or hides an item as a whole. */
enum line_kind {
	LINE_HEADING,
	LINE_ITEM,
	LINE_CONTINUED
};

struct page_line {
	enum line_kind kind;
	bool hidden;
	char *command; /* a shell command, drawn later over this and the next blank lines */
};

/* Scrolling, which tables share */

int movement_target(enum action action, int line, int count, int page)
{
	switch (action) {
	case ACTION_UP:
		line--;
		break;
	case ACTION_DOWN:
		line++;
		break;
	case ACTION_PAGE_UP:
		line -= MAX(page - 1, 1);
		break;
	case ACTION_PAGE_DOWN:
		line += MAX(page - 1, 1);
		break;
	case ACTION_FIRST:
		line = 0;
		break;
	case ACTION_LAST:
		line = count;
		break;
	default:
		return -1;
	}
	return CLAMP(line, 0, count - 1);
}

int scroll_to(int line, int top, int count, int page)
{
	top = CLAMP(top, line - page + 1, line);
	return CLAMP(top, 0, count - page);
}

void draw_scrollbar(struct area area, int top, int count, int page)
{
	int length, start;

	if (count <= page || !count || !area.width)
		return;
	length = MAX(area.height * page / count, 1);
	start = (int)((int64_t)(area.height - length) * top / (count - page));
	area = (struct area){ area.x + area.width, area.y, 1, area.height };
	for (int row = 0; row < area.height; row++) {
		struct pen pen = pen_on_row(area, row);

		if (row >= start && row < start + length)
			pen_repeat(&pen, STYLE_ACCENT, L'┃', 1);
	}
}

/* Writing */

void page_begin(struct page *page, struct area area)
{
	page->area = area;
	/* The spare column keeps ncurses from wrapping after a full line. */
	page->pad = newpad(FIRST_PAD_HEIGHT, area.width + 1);
	page->lines = NULL;
	page->nr_lines = 0;
}

static struct pen add_line(struct page *page, enum line_kind kind)
{
	const int y = page->nr_lines;

	page->lines = array_grow(page->lines, (size_t)y, sizeof(*page->lines));
	page->lines[page->nr_lines++].kind = kind;
	if (y == getmaxy(page->pad))
		wresize(page->pad, 2 * y, page->area.width + 1);
	return (struct pen){ 0, y, y < getmaxy(page->pad) ? page->area.width : 0, page->pad };
}

struct pen page_line(struct page *page)
{
	return add_line(page, LINE_ITEM);
}

struct pen page_continue(struct page *page)
{
	return add_line(page, LINE_CONTINUED);
}

void page_section(struct page *page)
{
	if (page->nr_lines)
		add_line(page, LINE_HEADING);
}

struct pen page_heading(struct page *page, const char *format, ...)
{
	struct pen pen = add_line(page, LINE_HEADING);
	char text[MOST_LINE_BYTES];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	if (pen.y)
		pen = page_continue(page);
	pen_text(&pen, STYLE_STRONG, text);
	return pen;
}

/* Starts at the pen, and continues on new lines from the same column. */
static void wrap(struct page *page, struct pen pen, enum style style, const char *raw)
{
	const int indent = pen.x, width = MIN(pen.room, WIDEST_PARAGRAPH);
	char text[2 * MOST_LINE_BYTES];

	for (const char *rest = text_printable(text, sizeof(text), raw); *rest && width;) {
		const char *line = rest;
		const size_t length = text_take_line(&rest, width);

		pen_printf(&pen, style, "%.*s", (int)length, line);
		if (!*rest)
			return;
		pen = page_continue(page);
		pen_take(&pen, indent);
	}
}

void page_paragraph(struct page *page, enum style style, const char *lead, const char *format, ...)
{
	char text[MOST_LINE_BYTES];
	va_list arguments;
	struct pen pen;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	if (!text[0])
		return;
	pen = page_line(page);
	pen_text(&pen, style == STYLE_PLAIN ? STYLE_FAINT : style, lead);
	wrap(page, pen, style, text);
}

void page_definition(struct page *page, const char *term, int width, const char *meaning)
{
	struct pen pen = page_line(page);

	pen_label(&pen, STYLE_ACCENT, width, term);
	wrap(page, pen, STYLE_PLAIN, meaning);
}

void page_explain(struct page *page, struct pen pen, const char *meaning)
{
	if (page->area.width < LEAST_WIDTH_FOR_EXPLANATIONS) {
		pen = page_continue(page);
		pen_take(&pen, 2);
	}
	pen_take(&pen, 2);
	wrap(page, pen, STYLE_FAINT, meaning);
}

void page_metrics(struct page *page, const struct metric *metrics, size_t count,
		  const void *subject)
{
	for (const struct metric *metric = metrics; metric < ARRAY_END(metrics, count); metric++) {
		const struct value value = metric_value(metric, subject);
		const char *meaning = value.why ? reasons[value.why].sentence : metric->help;
		struct pen pen = page_line(page);

		pen_label(&pen, STYLE_PLAIN, NAME_WIDTH, metric->name);
		pen_figure(&pen, style_of_value(value), VALUE_WIDTH,
			   format_value(value, metric->unit).text);
		pen_take(&pen, 2);
		if (pen.room > 2 * VALUE_WIDTH)
			wrap(page, pen, STYLE_FAINT, meaning);
		else
			pen_text(&pen, STYLE_FAINT, meaning);
	}
}

/* Shell commands */

static bool is_plain_ascii(const char *text)
{
	while (*text >= ' ' && *text <= '~')
		text++;
	return !*text;
}

/* A command starts in the page's first column, and runs on across the whole screen. */
static int command_height(const struct page *page, const char *command)
{
	return (page->area.x + (int)strlen(command)) / COLS + 1;
}

/* Adds a shell command on a line of its own, so that copying it gives exactly @command. */
static void page_command(struct page *page, const char *command)
{
	const int first = page->nr_lines, height = command_height(page, command);

	if (!command[0])
		return;
	/*
	 * Refuse a command that is not printable ASCII: a pen might replace some of its characters,
	 * and so change what it does. Refuse a long one too, if the terminal cannot wrap it.
	 */
	if (!is_plain_ascii(command) || (height > 1 && !terminal_can_wrap())) {
		page_paragraph(
			page, STYLE_FAINT, "",
			"(This terminal cannot show the command exactly; --report prints it.)");
		return;
	}
	for (int i = 0; i < height; i++)
		page_continue(page);
	page->lines[first].command = xstrdup(command);
}

/* A part of a command could be pasted and do harm, so it is shown whole or not at all. */
static void draw_command(const struct page *page, const char *command, int row)
{
	struct pen pen = pen_on_row(page->area, MAX(row, 0));
	const int height = command_height(page, command);

	if (row >= 0 && row + height <= page->area.height)
		terminal_write_unbroken(pen.x, pen.y, command);
	else if (row + height > 0)
		pen_text(&pen, STYLE_FAINT,
			 "(A command does not fit here; scroll, or see --report.)");
}

/* Documents. A page scrolls, so no block or row is left out. */

static void draw_cell(struct pen pen, enum column_kind kind, const struct doc_cell *cell)
{

	const int padding = pen.room - text_width(cell->text) - text_width(cell->suffix);
	enum style style = cell->style;

	if (!cell->style && cell->has_value)
		style = style_of_value(cell->value);
	if (kind == COLUMN_BAR) {
		chart_bar(&pen, cell->style ? style : STYLE_ACCENT, pen.room, cell->bar);
	} else if (kind != COLUMN_FIGURE || padding >= 0) {
		pen_take(&pen, kind == COLUMN_FIGURE ? padding : 0);
		pen_text_and_tail(&pen, style, cell->text, cell->suffix);
	}
}

static void draw_row(struct page *page, const struct doc_table *table,
		     const struct doc_place *places, const struct doc_row *row)
{
	struct pen line = page_line(page);

	if (row->nr_filled)
		legend_add(row->term ? row->term : row->cells[0].text, row->help);
	for (size_t i = 0; i < row->nr_filled; i++) {
		const struct doc_cell *cell = &row->cells[i];
		struct pen pen = pen_at(line, places[i]);

		pen_take(&pen, i ? 0 : MIN(row->depth, pen.room / 3));
		/* A label is never cut. If it is too long, the row goes on in the next line. */
		if (table->columns[i].kind == COLUMN_LABEL && pen.room &&
		    text_width(cell->text) > pen.room) {
			pen.room = line.room - pen.x;
			line = i + 1 < row->nr_filled ? page_continue(page) : line;
		}
		draw_cell(pen, table->columns[i].kind, cell);
	}
}

static void draw_headings(struct pen line, const struct doc_table *table,
			  const struct doc_place *places)
{
	for (size_t i = 0; i < table->nr_columns; i++) {
		const struct doc_column *column = &table->columns[i];
		struct doc_words heading = doc_table_heading(table, i);

		if (!places[i].width)
			continue;
		legend_add(heading.text, column->help);
		draw_cell(pen_at(line, places[i]),
			  column->kind == COLUMN_FIGURE ? COLUMN_FIGURE : COLUMN_NAME,
			  &(struct doc_cell){ .text = heading.text, .style = STYLE_STRONG });
	}
}

static void draw_table(struct page *page, const struct doc_table *table)
{
	struct doc_place *places = doc_table_layout(table, page->area.width);

	if (doc_places_have_groups(places, table->nr_columns))
		draw_column_groups(page_continue(page), places, table->nr_columns);
	if (doc_table_has_headings(table))
		draw_headings(page_continue(page), table, places);
	for (size_t i = 0; i < table->nr_rows; i++)
		draw_row(page, table, places, &table->rows[i]);
	page_paragraph(page, STYLE_FAINT, "", "%s", doc_table_more(table).text);
	free(places);
}

static void draw_block(struct page *page, const struct doc_block *block)
{
	struct doc_words lead = { "" };
	struct pen pen;

	switch (block->kind) {
	case BLOCK_TABLE:
		draw_table(page, block->table);
		break;
	case BLOCK_HEADING:
		page_heading(page, "%s", block->text);
		break;
	case BLOCK_COMMAND:
		page_command(page, block->text);
		break;
	case BLOCK_DRAWING:
		pen = page_continue(page);
		pen_text(&pen, STYLE_PLAIN, block->text);
		break;
	default:
		TEXT_APPEND(lead.text, "%*s%s", block->indent, "", block->lead);
		if (block->verbatim && text_width(lead.text) + text_width(block->text) >
					       MIN(page->area.width, WIDEST_PARAGRAPH)) {
			pen = page_line(page);
			pen_text(&pen, STYLE_FAINT, lead.text);
			page_command(page, block->text);
		} else {
			page_paragraph(page, block->style, lead.text, "%s", block->text);
		}
	}
}

void page_document(struct page *page, struct document *document)
{
	for (size_t i = 0; i < document->nr_blocks; i++) {
		const struct doc_block *block = &document->blocks[i];

		if (i && block->kind != BLOCK_HEADING && doc_blocks_apart(block - 1, block))
			page_section(page);
		draw_block(page, block);
	}
	document_free(document);
}

/* Filtering, and putting the page on the screen */

static bool line_matches(const struct page *page, int y)
{
	char text[MOST_LINE_BYTES] = "";

	mvwinnstr(page->pad, y, 0, text, sizeof(text) - 1);
	return strcasestr(page->lines[y].command ? page->lines[y].command : text,
			  page->filter.text);
}

/* Keeps each item that matches with its heading, and all the items under a heading that matches. */
static void apply_filter(struct page *page)
{
	int heading = 0, heading_end = 0;
	bool heading_matches = false;

	page->filter.matches_nothing = true;
	for (int first = 0, end; first < page->nr_lines; first = end) {
		bool matches = line_matches(page, first);

		for (end = first + 1;
		     end < page->nr_lines && page->lines[end].kind == LINE_CONTINUED; end++)
			matches |= line_matches(page, end);
		if (page->lines[first].kind == LINE_HEADING) {
			heading = first;
			heading_end = end;
			heading_matches = matches;
		}
		for (int y = first; y < end; y++)
			page->lines[y].hidden = !matches && !heading_matches;
		for (int y = heading; y < heading_end && matches; y++)
			page->lines[y].hidden = false;
		page->filter.matches_nothing &= !matches;
	}
}

static void copy_line(const struct page *page, int y, int row)
{
	const struct pen to = pen_on_row(page->area, row);

	if (to.room)
		copywin(page->pad, stdscr, y, 0, to.y, to.x, to.y, to.x + to.room - 1, FALSE);
}

void page_end(struct page *page)
{
	if (page->filter.text[0])
		apply_filter(page);
	page->nr_shown = 0;
	for (int y = 0; y < page->nr_lines; y++)
		page->nr_shown += !page->lines[y].hidden;
	page->top =
		page->filter.changed ? 0 : CLAMP(page->top, 0, page->nr_shown - page->area.height);
	page->filter.changed = false;
	for (int y = 0, row = -page->top; y < page->nr_lines; y++)
		if (!page->lines[y].hidden)
			copy_line(page, y, row++);
	draw_scrollbar(page->area, page->top, page->nr_shown, page->area.height);
	/* Commands come last, since each overwrites the scrollbar and refreshes the screen. */
	for (int y = 0, row = -page->top; y < page->nr_lines; row += !page->lines[y++].hidden) {
		if (page->lines[y].command && !page->lines[y].hidden)
			draw_command(page, page->lines[y].command, row);
		free(page->lines[y].command);
	}
	free(page->lines);
	delwin(page->pad);
}

bool page_act(struct page *page, struct request request)
{
	const int top =
		movement_target(request.action, page->top, page->nr_shown, page->area.height);

	if (top >= 0)
		page->top = top;
	return top >= 0;
}

/* The legend */

static struct entry {
	struct short_string term;
	const char *meaning;
} * entries;
static size_t nr_entries;

void legend_clear(void)
{
	free(entries);
	entries = NULL;
	nr_entries = 0;
}

void legend_add(const char *term, const char *meaning)
{
	struct entry entry = { .meaning = meaning };

	if (!meaning)
		return;
	TEXT_COPY(entry.term.text, term);
	for (size_t i = 0; i < nr_entries; i++)
		if (!strcmp(entries[i].term.text, entry.term.text))
			return;
	*ARRAY_APPEND(entries, nr_entries) = entry;
}

void legend_add_metric(const char *group, const struct metric *metric)
{
	struct short_string term = { "" };

	TEXT_APPEND(term.text, "%s%s%s", group ? group : "", group ? " " : "", metric->heading);
	legend_add(term.text, metric->help);
}

void legend_draw(struct page *page, const char *heading)
{
	int width = LEAST_TERM_WIDTH;

	if (nr_entries)
		page_heading(page, "%s", heading);
	for (size_t i = 0; i < nr_entries; i++)
		width = MAX(width, text_width(entries[i].term.text));
	for (size_t i = 0; i < nr_entries; i++)
		page_definition(page, entries[i].term.text, width + 2, entries[i].meaning);
}
