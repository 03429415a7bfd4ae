// SPDX-License-Identifier: MIT
#include "ui/strip.h"

#include <math.h>

#include "ui/widgets/charts.h"
#include "ui/widgets/hotspots.h"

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
	bool scheduler_changed;
};

static struct load load_of(const struct timeline *timeline, struct slot slot, size_t nr_cpus)
{
	struct load load = { .busy_pct = NAN };

	for (size_t position = slot.first; position <= slot.last; position++) {
		const struct digest *digest = timeline_digest(timeline, position);

		if (!digest)
			continue;
		load.busy_pct = fmax(load.busy_pct, digest->busy_pct);
		load.queue_per_cpu = fmax(load.queue_per_cpu, digest->queue / (double)nr_cpus);
		load.scheduler_changed |= digest->scheduler_changed;
		load.finding = load.finding || timeline_finding_held(timeline, position);
	}
	return load;
}

static void draw_column(const struct player *player, struct slot slot, struct pen *chart,
			struct pen *notes)
{
	const struct frame *frame = &player->cursor;
	const struct load load = load_of(frame->timeline, slot, frame->interval.last->nr_cpus);
	const bool marked = player->mark.position &&
			    slot.last >= MIN(player->mark.position, frame->position) &&
			    slot.first <= MAX(player->mark.position, frame->position);

	hotspot_add_area((struct area){ chart->x, chart->y, 1, STRIP_HEIGHT }, ACTION_SEEK,
			 (int)slot.first);
	pen_repeat(chart, style_of_queue(load.queue_per_cpu),
		   chart_column_glyph(load.busy_pct / 100, 0, 1), 1);
	if (slot_has(slot, frame->position))
		pen_repeat(notes, STYLE_STRONG, L'▲', 1);
	else if (load.scheduler_changed)
		pen_repeat(notes, STYLE_ACCENT, L'S', 1);
	else if (load.finding)
		pen_repeat(notes, marked ? STYLE_ACCENT : STYLE_WARNING, L'!', 1);
	else
		pen_repeat(notes, marked ? STYLE_ACCENT : STYLE_FAINT, marked ? L'━' : L'─', 1);
}

void strip_draw(const struct player *player, struct area area)
{
	const struct short_string first = format_clock(player->first_s),
				  last = format_clock(player->last_s);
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
