// SPDX-License-Identifier: MIT
#include "ui/chrome.h"

#include <string.h>

#include "base/text.h"
#include "base/walltime.h"
#include "model/metrics/cpu_metrics.h"
#include "report/phrases.h"
#include "ui/footer.h"
#include "ui/status.h"
#include "ui/strip.h"
#include "ui/views/cpus/parts.h"
#include "ui/views/view.h"
#include "ui/widgets/hotspots.h"

/* On a low screen, the title, notes and tabs are left out to make room for the view. */
enum {
	LEAST_FOR_TITLE = 12,
	LEAST_FOR_NOTES = 8,
	LEAST_FOR_TABS = 4
};

/* Columns of the title that are free for the clock. */
enum {
	LEAST_FOR_DATE = 24,
	NARROW_TITLE = 66,
	WIDE_TITLE = 100
};

static void put_right(struct pen *pen, enum style style, const char *text)
{
	const int width = text_width(text) + 2;
	struct pen cell;

	if (!text[0] || width > pen->room)
		return;
	cell = pen_take_right(pen, width);
	pen_figure(&cell, style, width, text);
}

/* A replay could be of any day. The year goes first on a narrow screen, and then the date. */
static struct walltime_text wall_clock(const struct player *player, int room)
{
	const bool now = player->source->live && player->mode == PLAYER_FOLLOWING;
	const uint64_t unix_ns = player->cursor.interval.last->realtime_ns;

	if (room >= (now ? WIDE_TITLE : NARROW_TITLE))
		return walltime_format(unix_ns, WALLTIME_DATE);
	return walltime_format(unix_ns,
			       now || room < LEAST_FOR_DATE ? WALLTIME_CLOCK : WALLTIME_DAY);
}

/* What stretch of time the figures are about. */
static struct sentence describe_window(const struct scene *scene, const struct player *player)
{
	const struct short_string length =
		format_value(interval_elapsed_s(scene->interval), UNIT_SECONDS);
	const struct live *live = scene->live;
	struct sentence text = { "" };

	if (player->jump.pending)
		TEXT_COPY(text.text, "reading up to that time");
	else if (player->mark.position && player->mark.progress < 1)
		TEXT_APPEND(text.text, "adding up, %.0f%%", 100 * player->mark.progress);
	else if (player->mark.position)
		TEXT_APPEND(text.text, "%s of %s from %s", scene->totals ? "totals" : "mean",
			    length.text, format_clock(player->mark.range.start_s).text);
	else if (scene->interval->machine->since_boot)
		TEXT_APPEND(text.text, "%s since boot", length.text);
	else if (player->mode == PLAYER_FOLLOWING && live)
		TEXT_APPEND(text.text, "every %s%s", live->plan.jitter ? "~" : "",
			    format_number(live->plan.delay_s, UNIT_SECONDS).text);
	else
		TEXT_APPEND(
			text.text, "at %s (%s)",
			format_clock(timeline_time_s(scene->timeline, scene->interval->last)).text,
			length.text);
	return text;
}

static void draw_clock(const struct scene *scene, const struct player *player, struct pen *pen)
{
	struct short_string mode = { "PLAYING" };

	if (player->mode != PLAYER_PLAYING)
		TEXT_COPY(mode.text, player->mode == PLAYER_PAUSED    ? "PAUSED"
				     : scene->live		      ? "LIVE"
				     : player->source->archive.folder ? "FOLLOWING"
								      : "STREAM");
	else if (player->speed != 1)
		TEXT_APPEND(mode.text, " ×%g", player->speed);
	put_right(pen, scene->live ? STYLE_FAINT : STYLE_PLAIN, wall_clock(player, pen->room).text);
	if (player->source->record)
		put_right(pen, STYLE_ALARM, "REC");
	put_right(pen, player->mode == PLAYER_PAUSED ? STYLE_WARNING : STYLE_CALM, mode.text);
	put_right(pen, player->mark.position ? STYLE_ACCENT : STYLE_FAINT,
		  describe_window(scene, player).text);
}

/* Every sum on the screen is of what was selected, so that must be in sight. */
static void draw_selection(const struct selection *selection, struct pen *pen)
{
	if (selection->cpus)
		pen_printf(pen, STYLE_WARNING, "  -C %s", cpumask_label(selection->cpus).text);
	if (selection_names_tasks(selection)) {
		const struct sentence named = phrase_named_tasks(selection);

		pen_take(pen, 2);
		pen_label(pen, STYLE_WARNING, MIN(text_width(named.text), pen->room / 2),
			  named.text);
	}
}

static void draw_which_run(const struct scene *scene, struct pen *pen)
{
	struct sentence text = { "" };

	TEXT_APPEND(text.text, "%s of the %s%s run (%s)", scene->totals ? "totals" : "mean",
		    diff_is_of_two_runs(scene->diff) ? "" : "first ",
		    scene->interval == &scene->diff->old->window ? "OLD" : "NEW",
		    format_value(interval_elapsed_s(scene->interval), UNIT_SECONDS).text);
	put_right(pen, STYLE_ACCENT, text.text);
}

/* Where not all fits, a sched_ext scheduler matters more than the kernel's version. */
static void draw_machine(const struct interval *interval, struct pen pen)
{
	const struct sentence machine = phrase_machine(interval);
	const char *scheduler = interval->last->sched.ext.name;

	pen_take(&pen, 2);
	if (scheduler[0] && text_width(machine.text) > pen.room)
		pen_printf(&pen, STYLE_PLAIN, "sched_ext %s", scheduler);
	else
		pen_text(&pen, STYLE_PLAIN, machine.text);
}

static void draw_title(const struct scene *scene, const struct player *player, struct pen pen)
{
	pen_text(&pen, STYLE_STRONG, "schedtop");
	draw_selection(scene->selection, &pen);
	if (!scene->interval)
		return;
	if (player)
		draw_clock(scene, player, &pen);
	if (scene->diff && views_tab() == &diff_view)
		return;
	if (scene->diff)
		draw_which_run(scene, &pen);
	draw_machine(scene->interval, pen);
}

static void draw_total(const struct scene *scene, struct pen *pen, const struct metric *metric,
		       const void *subject)
{
	const struct value value = metric_value(metric, subject);
	const struct short_string heading = scene_heading(scene, metric),
				  figure = scene_format(scene, value, metric->unit);

	if (!value_known(value) ||
	    pen->room < text_width(heading.text) + text_width(figure.text) + 2)
		return;
	pen_printf(pen, STYLE_FAINT, pen->room > 30 ? "  %s " : " %s ", heading.text);
	pen_text(pen, STYLE_PLAIN, figure.text);
}

static void draw_totals(const struct scene *scene, struct pen pen)
{
	draw_total(scene, &pen, &cpu_metrics[CPU_BUSY], &scene->summary.cpus);
	draw_total(scene, &pen, &cpu_metrics[CPU_QUEUE], &scene->summary.cpus);
	if (pen.room < 16)
		return;
	for (size_t i = 0; i < SYSTEM_LATE_POLLS; i++)
		draw_total(scene, &pen, &system_metrics[i], scene->interval);
}

/* The more spaces around a tab's number and name, the more room they take. */
static int width_of_tabs(int spaces)
{
	int width = (int)strlen("(9)");

	for (int i = 0; i < NR_TABS; i++)
		width += 1 + text_width(tabs[i]->name) + spaces;
	return width;
}

static void draw_tab(const struct scene *scene, struct pen *pen, int index, int spaces)
{
	const struct view *view = tabs[index];
	const bool current = view == views_tab(), filled = view->applies(scene);
	const size_t count = view == &findings_view ? scene_nr_findings(scene) : 0;
	const enum style other = current ? STYLE_SELECTED : filled ? STYLE_PLAIN : STYLE_FAINT;
	struct pen tab = *pen;

	pen_printf(pen, other == STYLE_PLAIN ? STYLE_ACCENT : other, "%s%d", spaces > 2 ? " " : "",
		   index + 1);
	pen_printf(pen, other, "%s%s", spaces > 1 ? " " : "", view->name);
	if (count)
		pen_printf(pen, current ? STYLE_SELECTED : STYLE_ALARM, "%s(%zu)",
			   spaces > 2 ? " " : "", count);
	pen_text(pen, spaces > 2 ? other : STYLE_PLAIN, " ");
	hotspot_add(pen_take(&tab, pen->x - tab.x), ACTION_VIEW, index);
}

static void draw_tabs(const struct scene *scene, struct pen pen)
{
	int spaces = 3;

	while (spaces > 1 && width_of_tabs(spaces) > pen.room)
		spaces--;
	for (int i = 0; i < NR_TABS; i++)
		draw_tab(scene, &pen, i, spaces);
	if (scene->interval && views_tab() != &diff_view)
		draw_totals(scene, pen);
}

/* A finding takes a few intervals to confirm, so its absence is no all-clear while tasks queue. */
static void draw_verdict(const struct scene *scene, struct pen pen)
{
	const struct cpu_interval *all = &scene->summary.cpus, *worst = cpu_worst(scene->interval);
	const struct value queue = cpu_value(all, CPU_QUEUE);
	const struct short_string busy = scene_format_metric(scene, &cpu_metrics[CPU_BUSY], all);

	if (!value_known(queue)) {
		pen_printf(&pen, STYLE_FAINT, "Waiting is unknown, as %s",
			   reasons[queue.why].sentence);
		return;
	}
	if (worst && style_of_cpus(worst) != STYLE_CALM)
		pen_text(&pen, STYLE_WARNING, "Tasks wait, but no cause stands out:");
	else
		pen_text(&pen, STYLE_CALM, "No scheduling problem found:");
	pen_printf(&pen, STYLE_PLAIN, " CPUs %s busy, queue %s", busy.text,
		   scene_format(scene, queue, UNIT_RATIO).text);
}

/* It has a line even when there is nothing to say, so that the view seldom jumps. */
static void draw_top_finding(const struct scene *scene, struct area *area, int most_lines)
{
	struct pen pen = pen_top(area);
	const struct finding *finding;
	char summary[4 * sizeof(finding->summary)];
	const char *rest = summary;

	if (!scene_nr_findings(scene)) {
		if (scene->findings && views_tab() != &compare_view)
			draw_verdict(scene, pen);
		return;
	}
	finding = scene_finding(scene, 0);
	text_printable(summary, sizeof(summary), finding->summary);
	hotspot_add(pen, ACTION_EVIDENCE, 0);
	draw_finding_name(&pen, finding);
	if (most_lines > 1 && pen.room && text_width(summary) > pen.room) {
		const int length = (int)text_take_line(&rest, pen.room);

		pen_printf(&pen, STYLE_WARNING, "%.*s", length, summary);
		pen = pen_top(area);
		hotspot_add(pen, ACTION_EVIDENCE, 0);
		pen_take(&pen, 2);
	}
	pen_text(&pen, STYLE_WARNING, rest);
}

static bool wants_strip(const struct scene *scene, const struct player *player)
{
	if (!player || !scene->interval)
		return false;
	if (scene->live)
		return player->mode != PLAYER_FOLLOWING || player->mark.position;
	return scene_has_time(scene);
}

struct area chrome_draw(const struct scene *scene, const struct player *player, struct area screen)
{
	const int height = screen.height;
	struct area area = screen.width > 2 ? area_inset(screen, 1, 0) : screen;
	const struct pen last_line =
		height >= LEAST_FOR_TABS ? pen_bottom(&area) : (struct pen){ 0 };

	if (height >= LEAST_FOR_TITLE)
		draw_title(scene, player, pen_top(&area));
	if (height >= LEAST_FOR_TABS)
		draw_tabs(scene, pen_top(&area));
	if (height >= LEAST_FOR_NOTES)
		draw_top_finding(scene, &area, height >= 2 * LEAST_FOR_TITLE ? 2 : 1);
	if (!question_draw(last_line))
		footer_draw_keys(scene, player, last_line);
	if (!status_draw(&area) && height >= LEAST_FOR_NOTES)
		footer_draw_notes(scene, pen_bottom(&area));
	if (height >= LEAST_FOR_TITLE && wants_strip(scene, player))
		strip_draw(player, area_take_bottom(&area, STRIP_HEIGHT));
	return area;
}
