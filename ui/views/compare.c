// SPDX-License-Identifier: MIT
/* Workloads side by side: the answer first, then the figures behind it, then their history. */
#include <math.h>
#include <string.h>

#include "report/compare_phrases.h"
#include "report/compare_rows.h"
#include "ui/views/view.h"
#include "ui/widgets/charts.h"
#include "ui/widgets/page.h"

enum {
	NAME_WIDTH = 17,
	LETTER_WIDTH = 2,
	FIGURE_WIDTH = 8,
	CHANGE_WIDTH = 20,
	WIDEST_SIDE = 60
};

static struct page page;

static enum style side_style(int side)
{
	return side == SIDE_A ? STYLE_ACCENT : STYLE_SECOND;
}

/* Two sides share a line. More get a line each, which starts with the side's letter. */
static int side_width(int nr_sides)
{
	const int room = page.area.width - NAME_WIDTH - CHANGE_WIDTH;

	return CLAMP(nr_sides == 2 ? room / 2 : room - LETTER_WIDTH, FIGURE_WIDTH, WIDEST_SIDE);
}

static void draw_letter(struct pen *pen, int side)
{
	pen_label(pen, side_style(side), LETTER_WIDTH, (char[]){ side_letter(side), '\0' });
}

/* Moves @pen to where @side's cell of a row begins. */
static void begin_cell(struct pen *pen, enum style style, const char *heading, int side,
		       int nr_sides)
{
	if (side == SIDE_A || nr_sides > 2) {
		*pen = page_line(&page);
		pen_label(pen, style, NAME_WIDTH, side == SIDE_A ? heading : "");
	}
	if (nr_sides > 2)
		draw_letter(pen, side);
}

static void draw_verdict(const struct comparison *comparison, const struct verdict *verdict)
{
	for (int side = 0; side < comparison->nr_sides; side++) {
		struct pen pen = page_line(&page);

		draw_letter(&pen, side);
		pen_text(&pen, STYLE_PLAIN, phrase_side(&comparison->sides[side]).text);
	}
	page_paragraph(&page, STYLE_STRONG, "", "%s", verdict->sentence);
	page_paragraph(&page, STYLE_FAINT, "", "%s", verdict->caveat);
	for (int i = 0; i < verdict->warnings.count; i++)
		page_paragraph(&page, STYLE_WARNING, "! ", "%s", verdict->warnings.texts[i]);
}

static struct pen draw_span(const struct comparison *comparison)
{
	double length_s = 0;

	if (comparison->kind != COMPARISON_LIVE)
		return page_heading(&page, "%-*s", NAME_WIDTH, "For one run");
	for (int side = 0; side < comparison->nr_sides; side++)
		length_s = fmax(length_s, value_or(comparison->sides[side].elapsed_s, 0));
	return page_heading(&page, "Over %-*s", NAME_WIDTH - 5,
			    format_number(length_s, UNIT_SECONDS).text);
}

/* Paths differ at their ends, which a narrow column would cut off. */
static bool is_path(const struct comparison *comparison, const char *name)
{
	return comparison->kind == COMPARISON_FILES ||
	       (comparison->kind == COMPARISON_LIVE &&
		!strncmp(name, "cgroup:", strlen("cgroup:")));
}

static void draw_headings(const struct comparison *comparison)
{
	const int width = side_width(comparison->nr_sides);
	struct pen pen = draw_span(comparison);

	legend_add("against A",
		   "the change from side A; after it, its 95% interval if there is one");
	if (comparison->nr_sides > 2) {
		pen_take(&pen, LETTER_WIDTH + width);
		pen_text(&pen, STYLE_STRONG, " against A");
		return;
	}
	for (int side = 0; side < comparison->nr_sides; side++) {
		const char *name = comparison->sides[side].name;
		struct pen cell = pen_take(&pen, width);

		pen_figure(&cell, side_style(side), FIGURE_WIDTH,
			   (char[]){ side_letter(side), '\0' });
		pen_take(&cell, 1);
		pen_label(&cell, side_style(side), cell.room - 1,
			  is_path(comparison, name) ? basename(name) : name);
	}
	pen_text(&pen, STYLE_STRONG, " B against A");
}

/* Shares are drawn against the whole, and the rest against the largest side. */
static double full_scale(const struct compare_row *row, int nr_sides)
{
	double largest = 0;

	for (int side = 0; side < nr_sides; side++)
		largest = fmax(largest, value_or(row->values[side], 0));
	return row->unit == UNIT_PERCENT ? fmax(largest, largest < 10 ? 10 : 100) : largest;
}

static void draw_row(const struct compare_row *row, int nr_sides)
{
	const char *const plus_minus = theme_glyph(L'±') == L'±' ? "±" : "+-";
	const bool own_line = strlen(row->heading) > NAME_WIDTH;
	const char *const heading = own_line ? "" : row->heading;
	struct pen pen;

	legend_add(row->heading, row->help);
	/* Events' names differ at their ends, so none is cut. */
	if (own_line)
		page_paragraph(&page, STYLE_PLAIN, "", "%s", row->heading);
	if (nr_sides > 2 && compare_row_is_blank(row, nr_sides)) {
		pen = page_line(&page);
		pen_label(&pen, STYLE_PLAIN, NAME_WIDTH + LETTER_WIDTH, heading);
		pen_figure(&pen, STYLE_FAINT, FIGURE_WIDTH,
			   compare_row_cell(row, SIDE_A, false).text);
		pen_text(&pen, STYLE_FAINT, " for all");
		return;
	}
	for (int side = 0; side < nr_sides; side++) {
		const struct change *change = &row->changes[side];
		struct pen cell;

		begin_cell(&pen, STYLE_PLAIN, heading, side, nr_sides);
		cell = pen_take(&pen, side_width(nr_sides));
		pen_figure(&cell, style_of_value(row->values[side]), FIGURE_WIDTH,
			   compare_row_cell(row, side, false).text);
		pen_take(&cell, 1);
		chart_bar(&cell, side_style(side), cell.room - 1,
			  value_or(row->values[side], NAN) / full_scale(row, nr_sides));
		if (side != SIDE_A)
			pen_printf(&pen,
				   change->finding >= CHANGE_UNTESTED ? STYLE_STRONG : STYLE_FAINT,
				   " %s", phrase_change(change, side, plus_minus).text);
	}
}

/* All sides are drawn to one scale. */
static void draw_history(const struct scene *scene, enum history_kind kind, const char *name)
{
	const int nr_sides = scene->comparison->nr_sides, width = side_width(nr_sides) - 2;
	double peak = 0;
	struct pen pen;

	for (int side = 0; side < nr_sides; side++)
		peak = fmax(peak, history_peak(scene, (struct history){ kind, side, 0 }, width));
	for (int side = 0; side < nr_sides && peak > 0; side++) {
		begin_cell(&pen, STYLE_FAINT, name, side, nr_sides);
		pen_take(&pen, 1);
		chart_spark(scene, pen_take(&pen, width), (struct history){ kind, side, peak });
		pen_take(&pen, 1);
		if (side == nr_sides - 1)
			pen_printf(
				&pen, STYLE_FAINT, " %s",
				history_caption(scene, (struct history){ kind, side, peak }, width)
					.text);
	}
}

static void draw_comparison(const struct scene *scene)
{
	const struct comparison *comparison = scene->comparison;
	struct compare_rows rows;
	struct verdict verdict;

	comparison_verdict(comparison, scene->interval ? scene->interval->last->topology : NULL,
			   &verdict);
	compare_rows_make(&rows, comparison, &verdict,
			  page.area.height > 40 * (comparison->nr_sides - 1));
	draw_verdict(comparison, &verdict);
	draw_headings(comparison);
	draw_history(scene, HISTORY_CPUS_USED, "CPUs, lately");
	draw_history(scene, HISTORY_IPC, "IPC, lately");
	for (size_t i = 0; i < rows.count; i++)
		draw_row(&rows.rows[i], comparison->nr_sides);
	page_paragraph(&page, STYLE_FAINT, "", "%s", compare_rows_legend(comparison).text);
	if (verdict.missing[0])
		page_line(&page);
	page_paragraph(&page, STYLE_FAINT, "", "%s", verdict.missing);
}

static void draw_invitation(const struct scene *scene)
{
	if (scene->live->collection.probe) {
		page_paragraph(&page, STYLE_FAINT, "",
			       "The comparison starts with the next whole interval.");
		return;
	}
	page_heading(&page, "Which workload costs the machine less?");
	page_line(&page);
	page_paragraph(
		&page, STYLE_PLAIN, "",
		"In Tasks or Groups, press c on one process or group and then on another. Or start with:");
	page_line(&page);
	page_paragraph(&page, STYLE_ACCENT, "  ", "schedtop --compare PID_A PID_B");
	page_paragraph(&page, STYLE_ACCENT, "  ",
		       "schedtop --compare tree:PID cgroup:nginx.service name:redis-server");
	page_paragraph(&page, STYLE_ACCENT, "  ", "schedtop --compare-run 'COMMAND A' 'COMMAND B'");
	page_paragraph(&page, STYLE_ACCENT, "  ",
		       "schedtop --compare perf-stat-a.txt perf-stat-b.txt");
}

static void draw(const struct scene *scene, struct area area)
{
	page_begin(&page, area);
	if (scene->comparison)
		draw_comparison(scene);
	else
		draw_invitation(scene);
	page_end(&page);
}

static bool applies(const struct scene *scene)
{
	return scene->comparison || scene->live;
}

const struct view compare_view = {
	.name = "Compare",
	.applies = applies,
	.draw = draw,
	.page = &page,
	.hints = { ACTION_DOWN },
	.how_to_fill =
		"This recording holds no comparison. Make one with schedtop --compare A B, or mark two processes or groups with c in a live dashboard.",
};
