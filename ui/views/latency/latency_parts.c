// SPDX-License-Identifier: MIT
#include "ui/views/latency/latency_parts.h"

#include <string.h>

#include "base/text.h"
#include "model/latency/latency_metrics.h"
#include "model/sample/cgroup.h"
#include "report/latency_phrases.h"
#include "ui/widgets/charts.h"
#include "ui/widgets/legend.h"

enum {
	SHARE_WIDTH = 6,
	TIME_WIDTH = 8,
	AXIS_WIDTH = 6,
	STEP_WIDTH = 18,
	BAR_WIDTH = 40,
	LEAST_NAME_WIDTH = 3,
	WIDEST_CULPRIT = 100
};

static enum style style_of_culprit(const struct culprit *culprit)
{
	switch (culprit->kind) {
	case CULPRIT_TASK:
	case CULPRIT_GROUP:
		return STYLE_WARNING;
	case CULPRIT_THROTTLED:
		return STYLE_SECOND;
	case CULPRIT_SELF:
		return STYLE_ACCENT;
	default:
		return STYLE_FAINT;
	}
}

void draw_culprit(struct pen pen, const struct wait_summary *whole, const struct culprit *culprit)
{
	const struct value share = culprit_share(whole, culprit);
	struct pen bar, figures;

	pen.room = MIN(pen.room, WIDEST_CULPRIT);
	bar = pen_take_right(&pen, pen.room / 5);
	figures = pen_take_right(&pen, SHARE_WIDTH + 1 + (pen.room > BAR_WIDTH ? TIME_WIDTH : 0));
	pen_text(&pen, STYLE_PLAIN, phrase_culprit(culprit).text);
	if (culprit->kind != CULPRIT_GROUP && culprit->cgroup && strcmp(culprit->cgroup, "/") != 0)
		pen_printf(&pen, STYLE_FAINT, " in %s", cgroup_label(culprit->cgroup).text);
	if (figures.room > TIME_WIDTH)
		pen_figure(&figures, STYLE_PLAIN, TIME_WIDTH,
			   format_value(
				   value_estimate(seconds(culprit->wait_ns), whole->blame_estimate),
				   UNIT_SECONDS)
				   .text);
	pen_figure(&figures, STYLE_PLAIN, SHARE_WIDTH, format_value(share, UNIT_PERCENT).text);
	chart_bar(&bar, style_of_culprit(culprit), bar.room, value_or(share, 0) / 100);
}

void draw_main_culprit(struct pen pen, const struct wait_summary *summary)
{
	const struct culprit *main = &summary->main_culprit;
	struct short_string share = { "" };
	struct pen end;

	if (!main->wait_ns)
		return;
	TEXT_APPEND(share.text, " (%s)",
		    format_value(culprit_share(summary, main), UNIT_PERCENT).text);
	end = pen_take_right(&pen, text_width(share.text));
	pen_text(&pen, style_of_culprit(main) == STYLE_FAINT ? STYLE_FAINT : STYLE_PLAIN,
		 phrase_culprit(main).text);
	pen.room += end.room;
	pen_text(&pen, STYLE_FAINT, share.text);
}

static uint8_t holder_in_column(const struct worst_wait *wait, int column, int width)
{
	return wait->strip[(2 * column + 1) * STRIP_CELLS / (2 * width)];
}

void draw_wait_strip(struct pen pen, const struct worst_wait *wait)
{
	const int width = pen.room - 1;

	for (int start = 0, end = 0; start < width; start = end) {
		const uint8_t holder = holder_in_column(wait, start, width);
		const struct culprit *culprit = &wait->delayed_by[holder];
		struct pen part;

		while (end < width && holder_in_column(wait, end, width) == holder)
			end++;
		part = pen_take(&pen, end - start);
		pen_text(&part, style_of_culprit(culprit), "│");
		if (part.room >= LEAST_NAME_WIDTH)
			pen_text(&part, style_of_culprit(culprit), phrase_culprit(culprit).text);
		pen_repeat(&part, style_of_culprit(culprit), L'─', part.room);
	}
	pen_text(&pen, STYLE_STRONG, "▸");
}

static enum style style_of_length(uint64_t ns)
{
	return ns >= 16 * NS_PER_MS ? STYLE_ALARM : ns >= NS_PER_MS ? STYLE_WARNING : STYLE_CALM;
}

/* With too few lines, the shortest waits share the lowest. */
static void draw_heat_column(const struct heat_column *column, struct area area, int x)
{
	const int lowest = HEAT_ROWS - area.height;

	for (int row = lowest; row < HEAT_ROWS; row++) {
		struct pen cell = { x, area.y + HEAT_ROWS - 1 - row, 1 };
		int digits = column->digits[row];

		for (int below = 0; row == lowest && below < lowest; below++)
			digits = MAX(digits, column->digits[below]);
		if (digits)
			pen_repeat(&cell, style_of_length(heat_row_start_ns(row)),
				   L"░▒▓█"[MIN(digits, 4) - 1], 1);
		else if (row == lowest)
			pen_repeat(&cell, STYLE_FAINT, L'·', 1);
	}
}

void draw_heat_map(const struct scene *scene, struct area area, uint32_t key)
{
	static const char *const starts[HEAT_ROWS] = { "0",   "4us", "16us", "64us", "256us",
						       "1ms", "4ms", "16ms", "66ms" };

	area.height = MIN(area.height, HEAT_ROWS);
	legend_add(
		"heat map",
		"a column an interval, a line for waits of that length and up; ░ under 10 waits, ▒ under 100, ▓ under 1,000, █ more");
	for (int line = 0; line < area.height; line++) {
		struct pen pen = pen_on_row(area, line);

		pen_figure(&pen, STYLE_FAINT, AXIS_WIDTH - 1,
			   starts[line + 1 < area.height ? HEAT_ROWS - 1 - line : 0]);
		pen_text(&pen, STYLE_FAINT, "│");
	}
	for (int ago = 0; ago < area.width - AXIS_WIDTH; ago++) {
		const struct digest *digest = chart_digest_ago(scene, ago);
		const struct heat_column *column = digest ? heat_find(&digest->heat, key) : NULL;

		if (column)
			draw_heat_column(column, area, area.x + area.width - 1 - ago);
	}
}

struct short_string heat_map_caption(const struct scene *scene, int width)
{
	struct short_string caption = { "" };

	TEXT_APPEND(caption.text, "heat map of the last %s",
		    history_span(scene, width - AXIS_WIDTH).text);
	return caption;
}

static void draw_histogram(struct page *page, const struct histogram *waits)
{
	int first = NR_DOUBLINGS, last = -1;
	uint64_t most = 0;

	for (int step = 0; step < NR_DOUBLINGS; step++) {
		const uint64_t count = histogram_count_in_doubling(waits, step);

		first = count ? MIN(first, step) : first;
		last = count ? step : last;
		most = MAX(most, count);
	}
	for (int step = first; step <= last; step++) {
		const double count = (double)histogram_count_in_doubling(waits, step);
		struct pen pen = page_line(page);

		pen_label(&pen, STYLE_PLAIN, STEP_WIDTH, phrase_doubling(step).text);
		pen_figure(&pen, style_of_value(value_of(count)), TIME_WIDTH,
			   format_number(count, UNIT_COUNT).text);
		pen_take(&pen, 2);
		chart_bar(&pen, style_of_length(doubling_start_ns(step)), BAR_WIDTH,
			  count / (double)most);
	}
}

void page_waits(struct page *page, const struct interval *interval, const struct histogram *waits)
{
	const struct latency_subject subject = { interval, latency_summarize(&(struct latency){
								   .waits = *waits }) };

	if (!waits->count)
		return;
	page_heading(page, "Waits");
	page_metrics(page, latency_metrics, NR_LATENCY_METRICS, &subject);
	page_line(page);
	draw_histogram(page, waits);
}

void page_culprits(struct page *page, const struct latency *latency)
{
	const struct wait_summary whole = latency_summarize(latency);
	struct culprits sorted = { 0 };

	if (!whole.blamed_ns)
		return;
	culprits_merge(&sorted, &latency->delayed_by);
	culprits_sort(&sorted);
	page_heading(page, "Delayed by%s", sorted.estimate ? " (estimated)" : "");
	for (size_t i = 0; i < sorted.count; i++)
		draw_culprit(page_line(page), &whole, &sorted.items[i]);
	culprits_free(&sorted);
}
