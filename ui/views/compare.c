// SPDX-License-Identifier: MIT
/* Two workloads side by side: the answer first, then the figures behind it, then their history. */
#include <math.h>
#include <string.h>

#include "report/compare_phrases.h"
#include "report/compare_rows.h"
#include "ui/views/view.h"
#include "ui/widgets/charts.h"
#include "ui/widgets/page.h"

enum {
	NAME_WIDTH = 17,
	FIGURE_WIDTH = 8,
	CHANGE_WIDTH = 20,
	WIDEST_SIDE = 60
};

static const enum style side_styles[NR_SIDES] = { STYLE_ACCENT, STYLE_SECOND };
static const char *const side_names[NR_SIDES] = { "A", "B" };

static struct page page;

static int side_width(void)
{
	return CLAMP((page.area.width - NAME_WIDTH - CHANGE_WIDTH) / NR_SIDES, FIGURE_WIDTH,
		     WIDEST_SIDE);
}

static void draw_verdict(const struct comparison *comparison, const struct verdict *verdict)
{
	for (int side = 0; side < NR_SIDES; side++) {
		struct pen pen = page_line(&page);

		pen_label(&pen, side_styles[side], 2, side_names[side]);
		pen_text(&pen, STYLE_PLAIN, phrase_side(&comparison->sides[side]).text);
	}
	page_paragraph(&page, STYLE_STRONG, "", "%s", verdict->sentence);
	page_paragraph(&page, STYLE_FAINT, "", "%s", verdict->caveat);
	for (int i = 0; i < verdict->nr_warnings; i++)
		page_paragraph(&page, STYLE_WARNING, "! ", "%s", verdict->warnings[i]);
}

static void draw_headings(const struct comparison *comparison)
{
	const double length_s = fmax(value_or(comparison->sides[SIDE_A].elapsed_s, 0),
				     value_or(comparison->sides[SIDE_B].elapsed_s, 0));
	struct pen pen = comparison->kind == COMPARISON_LIVE
				 ? page_heading(&page, "Over %-*s", NAME_WIDTH - 5,
						format_number(length_s, UNIT_SECONDS).text)
				 : page_heading(&page, "%-*s", NAME_WIDTH, "For one run");

	for (int side = 0; side < NR_SIDES; side++) {
		const char *name = comparison->sides[side].name;
		struct pen cell = pen_take(&pen, side_width());

		pen_figure(&cell, side_styles[side], FIGURE_WIDTH, side_names[side]);
		pen_take(&cell, 1);
		pen_label(&cell, side_styles[side], cell.room - 1,
			  comparison->kind == COMPARISON_FILES ? basename(name) : name);
	}
	pen_text(&pen, STYLE_STRONG, " B against A");
}

/* Shares are drawn against the whole, and the rest against the larger of the two. */
static void draw_row(const struct compare_row *row)
{
	const double larger =
		fmax(value_or(row->values[SIDE_A], 0), value_or(row->values[SIDE_B], 0));
	const double full =
		row->unit == UNIT_PERCENT ? fmax(larger, larger < 10 ? 10 : 100) : larger;
	const bool clear = row->change.finding >= CHANGE_UNTESTED;
	struct pen pen = page_line(&page);

	pen_label(&pen, STYLE_PLAIN, NAME_WIDTH, row->heading);
	for (int side = 0; side < NR_SIDES; side++) {
		struct pen cell = pen_take(&pen, side_width());

		pen_figure(&cell, style_of_value(row->values[side]), FIGURE_WIDTH,
			   compare_row_cell(row, side, false).text);
		pen_take(&cell, 1);
		chart_bar(&cell, side_styles[side], cell.room - 1,
			  value_or(row->values[side], NAN) / full);
	}
	pen_printf(&pen, clear ? STYLE_STRONG : STYLE_FAINT, " %s",
		   phrase_change(&row->change, theme_glyph(L'±') == L'±' ? "±" : "+-").text);
}

/* Both sides are drawn to one scale. */
static void draw_history(const struct scene *scene, enum history_kind kind, const char *name)
{
	const int width = side_width() - 2;
	double peak = 0;
	struct pen pen;

	for (int side = 0; side < NR_SIDES; side++)
		peak = fmax(peak, history_peak(scene, (struct history){ kind, side, 0 }, width));
	if (peak <= 0)
		return;
	pen = page_line(&page);
	pen_label(&pen, STYLE_FAINT, NAME_WIDTH, name);
	for (int side = 0; side < NR_SIDES; side++) {
		pen_take(&pen, 1);
		chart_spark(scene, pen_take(&pen, width), (struct history){ kind, side, peak });
		pen_take(&pen, 1);
	}
	pen_printf(&pen, STYLE_FAINT, " up to %s", format_number(peak, UNIT_RATIO).text);
}

static void draw_comparison(const struct scene *scene)
{
	struct compare_rows rows;
	struct verdict verdict;

	comparison_verdict(scene->comparison,
			   scene->interval ? scene->interval->last->topology : NULL, &verdict);
	compare_rows_make(&rows, scene->comparison, &verdict, page.area.height > 40);
	draw_verdict(scene->comparison, &verdict);
	draw_headings(scene->comparison);
	draw_history(scene, HISTORY_CPUS_USED, "CPUs, lately");
	draw_history(scene, HISTORY_IPC, "IPC, lately");
	for (size_t i = 0; i < rows.count; i++)
		draw_row(&rows.rows[i]);
	page_paragraph(&page, STYLE_FAINT, "", "%s", compare_rows_legend(scene->comparison).text);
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
	page_heading(&page, "Which of two costs the machine less?");
	page_line(&page);
	page_paragraph(
		&page, STYLE_PLAIN, "",
		"In the Tasks view, press c on one process and then on another. Or start with:");
	page_line(&page);
	page_paragraph(&page, STYLE_ACCENT, "  ", "schedtop --compare PID_A PID_B");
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

const struct view compare_view = { "Compare", applies, draw, NULL, &page, { ACTION_DOWN } };
