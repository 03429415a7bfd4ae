// SPDX-License-Identifier: MIT
#include "ui/views/places.h"

#include "ui/widgets/charts.h"

static void draw_place(struct page *page, const struct scene *scene, const struct placement *place)
{
	const struct value share = runner_share(scene->interval, place);
	struct pen pen = page_line(page);

	pen_printf(&pen, STYLE_PLAIN, "CPU %-5d", place->cpu);
	pen_figure(
		&pen, STYLE_PLAIN, 8,
		format_value(value_estimate(seconds(place->run_ns), place->estimate), UNIT_SECONDS)
			.text);
	pen_figure(&pen, STYLE_PLAIN, 8, format_value(share, UNIT_PERCENT).text);
	pen_take(&pen, 2);
	chart_bar(&pen, STYLE_CALM, 40, value_or(share, 0) / 100);
}

static const char *why_estimated(const struct interval *interval)
{
	const struct tally *lost = &interval->tallies[TALLY_LOST_RECORDS];

	if (!tally_known(lost))
		return "It moved, or was read late. Polling cannot say when it moved; --latency can.";
	return lost->sum ? "Records of its switches were lost."
			 : "It was read late, so its time covers a slightly different stretch.";
}

void places_draw(struct page *page, const struct scene *scene, task_filter wanted,
		 const void *context)
{
	const struct placement *on = scene->runners.placements, *end = on + scene->runners.count;
	bool estimated = false;

	page_heading(page, "Where it ran");
	while (on < end) {
		struct placement sum = { .cpu = on->cpu };

		for (; on < end && on->cpu == sum.cpu; on++) {
			if (!wanted(&scene->interval->tasks.tasks[on->task], context))
				continue;
			sum.run_ns += on->run_ns;
			sum.estimate |= on->estimate;
		}
		if (sum.run_ns)
			draw_place(page, scene, &sum);
		estimated |= sum.estimate;
	}
	if (estimated)
		page_paragraph(page, STYLE_FAINT, "", "~ %s", why_estimated(scene->interval));
}
