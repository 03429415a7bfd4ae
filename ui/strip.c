// SPDX-License-Identifier: MIT
#include "ui/strip.h"

#include <math.h>

#include "base/text.h"
#include "base/walltime.h"
#include "ui/widgets/charts.h"
#include "ui/widgets/hotspots.h"

#define LONG_RUN_S 3600

/* The positions that one column stands for. */
struct slot {
	size_t first, last;
	bool ends; /* the next column stands for later ones */
};

static struct slot slot_of(const struct timeline *timeline, int column, int width)
{
	const size_t first = timeline->begin + 1, count = timeline->end - first;
	const size_t from = count * (size_t)column / (size_t)width,
		     to = count * (size_t)(column + 1) / (size_t)width;

	return (struct slot){ first + from, first + MAX(to, from + 1) - 1, to > from };
}

static bool slot_has(struct slot slot, size_t position)
{
	return slot.ends && position >= slot.first && position <= slot.last;
}

/* The worst of the slot, so that a short burst is not averaged away. */
struct load {
	double busy_pct;
	double queue_per_cpu;
	bool finding;
	bool gap;
	bool scheduler_changed;
};

static struct load load_of(const struct timeline *timeline, struct slot slot)
{
	struct load load = { .busy_pct = NAN };

	for (size_t position = slot.first; position <= slot.last; position++) {
		const struct preview *preview = timeline_preview(timeline, position);

		if (!preview)
			continue;
		load.busy_pct = fmax(load.busy_pct, preview->busy_pct);
		load.queue_per_cpu = fmax(load.queue_per_cpu, preview->queue_per_cpu);
		load.scheduler_changed |= preview->scheduler_changed;
		load.gap |= preview->gap;
		load.finding = load.finding ||
			       (preview->nr_findings && timeline_finding_held(timeline, position));
	}
	return load;
}

static void draw_column(const struct player *player, struct slot slot, struct pen *chart,
			struct pen *notes)
{
	const struct frame *frame = &player->cursor;
	const struct load load = load_of(frame->timeline, slot);
	const bool marked = player->mark.position &&
			    slot.last >= MIN(player->mark.position, frame->position) &&
			    slot.first <= MAX(player->mark.position, frame->position);

	hotspot_add_area((struct area){ chart->x, chart->y, 1, STRIP_HEIGHT }, ACTION_SEEK,
			 (int)slot.first);
	pen_repeat(chart, style_of_queue(load.queue_per_cpu),
		   chart_column_glyph(load.busy_pct / 100, 0, 1), 1);
	if (slot_has(slot, frame->position))
		pen_repeat(notes, STYLE_STRONG, L'▲', 1);
	else if (load.gap)
		pen_repeat(notes, STYLE_ACCENT, L'/', 1);
	else if (load.scheduler_changed)
		pen_repeat(notes, STYLE_ACCENT, L'S', 1);
	else if (load.finding)
		pen_repeat(notes, marked ? STYLE_ACCENT : STYLE_WARNING, L'!', 1);
	else
		pen_repeat(notes, marked ? STYLE_ACCENT : STYLE_FAINT, marked ? L'━' : L'─', 1);
}

/* Seconds would say little of an hour or more, and the date must then be given. */
static struct walltime_text label_of(const struct player *player, struct moment end)
{
	const bool long_run = player->last.offset_s - player->first.offset_s >= LONG_RUN_S;
	struct walltime_text label =
		walltime_format(end.unix_ns, long_run ? WALLTIME_SHORT : WALLTIME_CLOCK);

	if (!label.text[0])
		TEXT_COPY(label.text, format_clock(end.offset_s).text);
	return label;
}

void strip_draw(const struct player *player, struct area area)
{
	const struct walltime_text first = label_of(player, player->first),
				   last = label_of(player, player->last);
	const int left = text_width(first.text) + 1, right = text_width(last.text) + 1;
	struct pen chart = pen_on_row(area, 0), notes = pen_on_row(area, 1);
	struct pen end = pen_take_right(&notes, right);

	pen_label(&chart, STYLE_FAINT, left, "busy");
	pen_label(&notes, STYLE_FAINT, left, first.text);
	pen_figure(&end, STYLE_FAINT, right, last.text);
	for (int column = 0, width = notes.room; column < width; column++)
		draw_column(player, slot_of(&player->source->timeline, column, width), &chart,
			    &notes);
}
