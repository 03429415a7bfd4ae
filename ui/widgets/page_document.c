// SPDX-License-Identifier: MIT
/* The back end that draws a document on a page. A page scrolls, so no block or row is left out. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "ui/widgets/charts.h"
#include "ui/widgets/page.h"

const enum style emphasis_styles[NR_EMPHASES] = {
	[EMPHASIS_NONE] = STYLE_PLAIN,	    [EMPHASIS_FAINT] = STYLE_FAINT,
	[EMPHASIS_STRONG] = STYLE_STRONG,   [EMPHASIS_ACCENT] = STYLE_ACCENT,
	[EMPHASIS_SECOND] = STYLE_SECOND,   [EMPHASIS_CALM] = STYLE_CALM,
	[EMPHASIS_WARNING] = STYLE_WARNING, [EMPHASIS_ALARM] = STYLE_ALARM,
};

static struct pen pen_at(struct pen line, struct doc_place place)
{
	pen_take(&line, place.start);
	return pen_take(&line, place.width);
}

static void draw_cell(struct pen pen, enum column_kind kind, const struct doc_cell *cell)
{
	const char *suffix = cell->suffix ? cell->suffix : "";
	const int padding = pen.room - text_width(cell->text) - text_width(suffix);
	enum style style = emphasis_styles[cell->emphasis];

	if (!cell->emphasis && cell->has_value)
		style = style_of_value(cell->value);
	if (kind == COLUMN_BAR) {
		chart_bar(&pen, cell->emphasis ? style : STYLE_ACCENT, pen.room, cell->bar);
	} else if (kind != COLUMN_FIGURE || padding >= 0) {
		pen_take(&pen, kind == COLUMN_FIGURE ? padding : 0);
		pen_text_and_tail(&pen, style, cell->text, suffix);
	}
}

static void draw_row(struct page *page, const struct doc_table *table,
		     const struct doc_place *places, const struct doc_row *row)
{
	struct pen line = page_line(page);

	if (row->nr_filled)
		legend_add(row->cells[0].text, row->help);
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

static void draw_groups(struct pen line, const struct doc_table *table,
			const struct doc_place *places)
{
	for (size_t first = 0, end = 0; first < table->nr_columns; first = MAX(end, first + 1)) {
		const char *name = table->columns[first].group;
		const int start = MAX(places[first].start - 1, 0);
		int width = 0;

		if (!name || !places[first].width)
			continue;
		for (end = first; end < table->nr_columns && table->columns[end].group &&
				  !strcmp(table->columns[end].group, name);
		     end++)
			width = MAX(width, places[end].width
						   ? places[end].start + places[end].width - start
						   : 0);
		draw_column_group(pen_at(line, (struct doc_place){ start, width }), name);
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
			  &(struct doc_cell){ .text = heading.text, .emphasis = EMPHASIS_STRONG });
	}
}

static void draw_table(struct page *page, const struct doc_table *table)
{
	struct doc_place *places = doc_table_layout(table, page->area.width);

	if (doc_table_has_groups(table))
		draw_groups(page_continue(page), table, places);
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
		page_paragraph(page, emphasis_styles[block->emphasis], lead.text, "%s",
			       block->text);
	}
}

void page_document(struct page *page, const struct document *document)
{
	const struct doc_block *previous = NULL;

	for (size_t i = 0; i < document->nr_blocks; i++) {
		const struct doc_block *block = &document->blocks[i];

		/* A block of negative rank only stands in for what was left out. */
		if (block->kind == BLOCK_BREAK || block->rank < 0)
			continue;
		if (block->kind != BLOCK_HEADING &&
		    doc_blocks_apart(previous, block, i && block[-1].kind == BLOCK_BREAK))
			page_section(page);
		draw_block(page, block);
		previous = block;
	}
}
