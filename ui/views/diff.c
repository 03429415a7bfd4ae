// SPDX-License-Identifier: MIT
/* Old runs against new, field by field, with the largest real change first. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "report/diff/diff_phrases.h"
#include "ui/status.h"
#include "ui/views/view.h"
#include "ui/widgets/charts.h"
#include "ui/widgets/list.h"
#include "ui/widgets/page.h"

enum {
	MOST_WARNINGS = 3,
	SCOPE_WIDTH = 8,
	NAME_WIDTH = 28,
	FIGURE_WIDTH = 9,
	VERDICT_WIDTH = 14,
	INTERVAL_WIDTH = 16,
	BAR_WIDTH = 16
};

static struct list list;
static struct page filtered;

static uint64_t key_of(const void *rows, int index)
{
	const struct diff_row *row = (const struct diff_row *)rows + index;

	return NR_DIFF_TABLES * row->serial + row->table;
}

/* Times a run and rates share the columns, so no heading can give the unit. */
static struct short_string with_unit(struct short_string cell, const struct diff_row *row,
				     const struct diff_figure *figure)
{
	if (row->basis == PER_SECOND && value_known(figure->means[PER_SECOND]))
		TEXT_APPEND(cell.text, "/s");
	return cell;
}

static void draw_row(const void *rows, int index, struct pen pen)
{
	const struct diff_row *row = (const struct diff_row *)rows + index;
	const bool matters = row->verdict <= DIFF_INCONCLUSIVE;
	const enum style style = matters ? STYLE_PLAIN : STYLE_FAINT;
	const double old = value_or(row->old.means[row->basis], NAN);
	const double new = value_or(row->new.means[row->basis], NAN);
	const struct diff_cells cells = diff_row_cells(row);

	pen_label(&pen, style, SCOPE_WIDTH, row->scope.text);
	pen_label(&pen, style, NAME_WIDTH, row->heading);
	pen_figure(&pen, style, FIGURE_WIDTH, with_unit(cells.old, row, &row->old).text);
	pen_figure(&pen, style, FIGURE_WIDTH, with_unit(cells.new, row, &row->new).text);
	pen_figure(&pen,
		   !matters    ? style
		   : new > old ? STYLE_SECOND
			       : STYLE_ACCENT,
		   FIGURE_WIDTH, cells.change.text);
	pen_take(&pen, 2);
	pen_label(&pen, STYLE_FAINT, VERDICT_WIDTH, diff_verdict_names[row->verdict]);
	if (pen.room >= INTERVAL_WIDTH)
		pen_label(&pen, style, INTERVAL_WIDTH, cells.ci95.text);
	if (pen.room < 2 * BAR_WIDTH + 2)
		return;
	chart_bar(&pen, matters ? STYLE_ACCENT : style, BAR_WIDTH, old / fmax(old, new));
	pen_take(&pen, 1);
	chart_bar(&pen, matters ? STYLE_SECOND : style, BAR_WIDTH, new / fmax(old, new));
	pen_printf(&pen, STYLE_FAINT, "  %s", row->help);
}

static void draw_preamble(const struct diff *diff, struct area *area)
{
	struct page page = { 0 };

	page_begin(&page, *area);
	page_paragraph(&page, STYLE_PLAIN, "old  ", "%s",
		       phrase_diff_side(diff->old, diff->nr_old).text);
	page_paragraph(&page, STYLE_PLAIN, "new  ", "%s",
		       phrase_diff_side(diff->new, diff->nr_new).text);
	if (diff->new->machine.command[0])
		page_paragraph(&page, STYLE_PLAIN, "ran  ", "%.200s", diff->new->machine.command);
	for (size_t i = 0; i < MIN(diff->nr_warnings, MOST_WARNINGS); i++)
		page_paragraph(&page, STYLE_SECOND, "  !  ", "%s", diff->warnings[i].text);
	page_paragraph(&page, STYLE_FAINT, "", "%s", phrase_diff_caveats(diff).text);
	page_heading(&page, "%-*s%-*s%*s%*s%*s", SCOPE_WIDTH, "SCOPE", NAME_WIDTH, "FIELD",
		     FIGURE_WIDTH, "old", FIGURE_WIDTH, "new", FIGURE_WIDTH, "change");
	page_end(&page);
	area_take_top(area, page.nr_lines);
}

static void explain_columns(void)
{
	static const char *const verdicts[NR_DIFF_VERDICTS] = {
		[DIFF_REAL] = "the change is more than the noise",
		[DIFF_UNTESTED] = "there are too few runs or intervals to know the noise",
		[DIFF_INCONCLUSIVE] = "no change was shown, but it may be double or half",
		[DIFF_NOISE] = "no change was shown, and it is neither double nor half",
		[DIFF_FEW] = "both sides have too few events to mean much",
		[DIFF_SAME] = "the figures are equal",
		[DIFF_UNAVAILABLE] = "one side lacks the figure",
	};

	legend_add("SCOPE", "all is the CPUs' own count; otherwise a level of the sched domains");
	legend_add("change", "new against old; x3 is three times as much");
	for (int i = 0; i < NR_DIFF_VERDICTS; i++)
		legend_add(diff_verdict_names[i], verdicts[i]);
}

static bool is_wanted(const struct diff_row *row)
{
	const char *wanted = filtered.filter.text;

	return strcasestr(row->heading, wanted) || !strcasecmp(row->scope.text, wanted);
}

/* Those without figures come last, whatever their table. The caller frees them. */
static struct diff_row *wanted_rows(const struct diff *diff, size_t *count)
{
	struct diff_row *rows = NULL;

	*count = 0;
	for (int unavailable = 0; unavailable < 2; unavailable++)
		for (const struct diff_table *table = diff->tables;
		     table < ARRAY_END(diff->tables, NR_DIFF_TABLES); table++)
			for (size_t i = 0; i < table->count; i++)
				if (is_wanted(&table->rows[i]) &&
				    (table->rows[i].verdict == DIFF_UNAVAILABLE) == unavailable)
					*ARRAY_APPEND(rows, *count) = table->rows[i];
	return rows;
}

static void draw(const struct scene *scene, struct area area)
{
	const struct diff *diff = scene->diff;
	size_t count;
	struct diff_row *rows = wanted_rows(diff, &count);
	struct pen meaning;

	explain_columns();
	if (area.height > 10)
		draw_preamble(diff, &area);
	meaning = area.height > 3 ? pen_bottom(&area) : (struct pen){ 0 };
	list_update(&list, area, rows, count, key_of);
	list_draw(&list, draw_row, rows);
	if (count)
		pen_printf(&meaning, STYLE_FAINT, "%s: %s", rows[list.index].heading,
			   rows[list.index].help);
	free(rows);
}

static bool applies(const struct scene *scene)
{
	return scene->diff;
}

static bool act(const struct scene *scene, struct request request)
{
	(void)scene;
	return list_act(&list, &request);
}

const struct view diff_view = {
	.name = "Diff",
	.applies = applies,
	.draw = draw,
	.act = act,
	.page = &filtered,
	.hints = { ACTION_FILTER, ACTION_NEXT_VIEW },
	.how_to_fill = "This view sets two recordings side by side: schedtop --diff OLD NEW.",
};
